#include "readers/prometheus/feed_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "readers/follow/file_stamp.h"
#include "readers/prometheus/feed.h"
#include "readers/remote/paths.h"
#include "readers/remote/poller.h"
#include "readers/remote/retry.h"

namespace trainrules::prometheus {
namespace {

namespace fs = std::filesystem;

// The job's own logs are judged even while its metrics cannot be had.
constexpr double kLongestWait = 5;
// A sample bears the time at which its scrape began, and is stored once that has ended.
constexpr double kLongestScrape = 10;
constexpr double kShortestPause = 1;

class FeedFile : public ByteSource {
 public:
  explicit FeedFile(std::shared_ptr<const Feed> feed)
      : feed_(std::move(feed)), size_(feed_->size()) {}

  uint64_t size() const override { return size_; }
  bool complete() const override { return true; }
  void ReadAt(uint64_t offset, std::span<char> into) const override { feed_->ReadAt(offset, into); }

 private:
  std::shared_ptr<const Feed> feed_;
  uint64_t size_;
};

Poller::Look LookOf(const std::string& path, const std::shared_ptr<Feed>& feed) {
  return [path, feed, reported = std::string()](bool is_asked_for) mutable {
    const double every = feed->query().every_seconds;
    feed->Advance(UnixSeconds() - (is_asked_for ? 0 : std::min(every, kLongestScrape)));
    // A refusal at the start ends the watch, which says so itself.
    if (const std::string failure = feed->failure();
        !is_asked_for && std::exchange(reported, failure) != failure && !failure.empty()) {
      ReportUnreadable(path, failure);
    }
    return std::max(every, kShortestPause);
  };
}

class FeedFiles : public RemoteFiles {
 public:
  struct Entry {
    std::shared_ptr<Feed> feed;
    std::shared_ptr<Poller> poller;
    double asked_at = 0;  // When all up to then was last asked for. Unix seconds.
  };

  fs::path Add(RangeQuery query) {
    const std::lock_guard lock(mutex_);
    for (int number = 1;; ++number) {
      std::string path = fmt::format("{}://{}{}", kPrometheusScheme, query.server_name,
                                     number == 1 ? "" : fmt::format("#{}", number));
      Entry& entry = entries_[path];
      if (!entry.feed) entry.feed = std::make_shared<Feed>(path, query);
      if (entry.feed->query().identity == query.identity) return path;
    }
  }

  Entry EntryAt(const fs::path& path) {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(path);
    return found == entries_.end() ? Entry() : found->second;
  }

  Attachment Attach(const fs::path& path) override {
    Entry entry = EntryAt(path);
    if (!entry.feed) return {"Prometheus is read through a config: sources: [{prometheus: ...}]"};
    if (!entry.poller) {
      entry.feed->Advance(UnixSeconds());
    } else if (entry.asked_at == 0) {
      Ask(path)(kLongestWait);
      entry = EntryAt(path);
    }
    const Feed& feed = *entry.feed;
    if (std::string failure = feed.failure(); !failure.empty()) return {failure};
    if (feed.complete_until() < entry.asked_at) return {"not read in full: the server is out"};
    return {feed.size() == 0 ? "the queries gave no points " + feed.RangeInWords() : ""};
  }

  // Its time stays at 0, since readings of the machine are no sign that the job goes on.
  std::optional<RemoteEntry> Find(const fs::path& path) override {
    const std::shared_ptr<Feed> feed = EntryAt(path).feed;
    if (!feed || feed->size() == 0) return std::nullopt;
    return RemoteEntry{.size = feed->size()};
  }

  std::vector<std::string> NamesIn(const fs::path& /*folder*/) override { return {}; }

  std::unique_ptr<ByteSource> Open(const fs::path& path) override {
    std::shared_ptr<Feed> feed = EntryAt(path).feed;
    if (!feed) throw ReadError("cannot open: no source has this name");
    return std::make_unique<FeedFile>(std::move(feed));
  }

  void Follow(const std::vector<fs::path>& roots) override {
    const std::lock_guard lock(mutex_);
    for (auto& [path, entry] : entries_) {
      if (std::ranges::count(roots, path, &fs::path::native) == 0) {
        entry.poller.reset();
      } else if (!entry.poller) {
        entry.poller = std::make_shared<Poller>(LookOf(path, entry.feed));
      }
    }
  }

  void LookAgain() override {
    std::unique_lock lock(mutex_);
    const std::map<std::string, Entry> entries = entries_;
    lock.unlock();
    for (const auto& [path, entry] : entries) {
      if (entry.poller && entry.feed->has_range()) Ask(path)(kLongestWait);
    }
  }

  std::string Refusal() override {
    const std::lock_guard lock(mutex_);
    for (const auto& [path, entry] : entries_) {
      const std::string failure = entry.feed->failure();
      if (entry.poller && !failure.empty()) return fmt::format("{}: {}", path, failure);
    }
    return "";
  }

 private:
  Poller::Wait Ask(const fs::path& path) {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_.at(path);
    entry.asked_at = UnixSeconds();
    return entry.poller ? entry.poller->AskForLook() : [](double) {};
  }

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

// Never destroyed, since threads that wait for a server outlive main().
FeedFiles& AllFeeds() {
  static auto* const files = new FeedFiles;
  return *files;
}

}  // namespace

RemoteFiles& Files() { return AllFeeds(); }
fs::path AddQuery(RangeQuery query) { return AllFeeds().Add(std::move(query)); }

std::shared_ptr<Feed> FeedAt(const fs::path& path) {
  return SchemeOf(path) == kPrometheusScheme ? AllFeeds().EntryAt(path).feed : nullptr;
}

bool IsFollowed(const fs::path& path) { return AllFeeds().EntryAt(path).poller != nullptr; }

}  // namespace trainrules::prometheus
