#include "collectors/sampler.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <set>

#include "collectors/readings_log.h"
#include "readers/follow/file_stamp.h"

namespace trainrules {

// All that the thread touches. It outlives the sampler if a call blocks.
class Sampler::Loop {
 public:
  Loop(CollectorSource source, Listeners listeners)
      : source_(std::move(source)), listeners_(std::move(listeners)) {}

  void Run() {
    try {
      const std::unique_ptr<Collector> collector = MakeCollector();
      const ReadingsLog log(source_.log.path, source_.worker);
      do {
        SampleOnce(*collector, log);
      } while (AwaitNext());
      if (source_.kind != CollectorSource::Kind::kScrape) SampleOnce(*collector, log);
    } catch (const std::exception& error) {
      Say(fmt::format("note: no {} readings: {}", source_.name(), error.what()));
    }
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  // Returns whether the thread has ended.
  bool Stop() {
    std::unique_lock lock(mutex_);
    is_stopping_ = true;
    changed_.notify_all();
    changed_.wait_for(lock, std::chrono::seconds(2), [this] { return has_ended_; });
    listeners_ = {};
    return has_ended_;
  }

 private:
  std::unique_ptr<Collector> MakeCollector() const {
    if (source_.kind == CollectorSource::Kind::kNvml) return MakeNvmlCollector(source_);
    if (source_.kind == CollectorSource::Kind::kHost) return MakeHostCollector(source_);
    return MakeScrapeCollector(source_, is_stopping_);
  }

  void SampleOnce(Collector& collector, const ReadingsLog& log) {
    try {
      const std::vector<Readings> readings = collector.Sample();
      Observe(readings);
      log.Append(readings, UnixSeconds());
      has_warned_ = false;
    } catch (const Unavailable&) {
      throw;
    } catch (const std::exception& error) {
      if (is_stopping_ || std::exchange(has_warned_, true)) return;
      Say(fmt::format("warning: {}: {}; it will keep trying", source_.name(), error.what()));
    }
  }

  bool AwaitNext() {
    std::unique_lock lock(mutex_);
    return !changed_.wait_for(lock, std::chrono::duration<double>(source_.every_seconds),
                              [this] { return is_stopping_.load(); });
  }

  void Observe(std::span<const Readings> readings) {
    const std::lock_guard lock(mutex_);
    if (!listeners_.observe) return;
    for (const Readings& one : readings) listeners_.observe(one);
  }

  void Say(const std::string& line) {
    constexpr size_t kMostSaid = 20;
    const std::lock_guard lock(mutex_);
    if (listeners_.say && said_.size() < kMostSaid && said_.insert(line).second) {
      listeners_.say(line);
    }
  }

  CollectorSource source_;
  bool has_warned_ = false;  // Since the last success.
  std::atomic<bool> is_stopping_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  Listeners listeners_;
  std::set<std::string> said_;
  bool has_ended_ = false;
};

Sampler::Sampler(const CollectorSource& source, Listeners listeners)
    : loop_(std::make_shared<Loop>(source, std::move(listeners))),
      thread_([loop = loop_] { loop->Run(); }) {}

void Sampler::Stop() {
  if (!thread_.joinable()) return;
  loop_->Stop() ? thread_.join() : thread_.detach();
}

}  // namespace trainrules
