#include "readers/follow/monitor.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "readers/follow/file_events.h"
#include "readers/follow/file_stamp.h"
#include "readers/remote/remote_files.h"

namespace trainrules {
namespace {

constexpr double kShortestPoll = 0.025;
constexpr double kLongestPoll = 0.5;
constexpr double kMostPollsPerSecond = 600;  // Of idle files. More files make it poll more slowly.
constexpr double kPollsPerIdleTime = 10;
// Searching takes at most this share of the time after changes, and the second without any.
constexpr double kBusySearchShare = 0.1;
constexpr double kIdleSearchShare = 0.002;
constexpr double kIdleSearchSeconds = 30;

}  // namespace

class Monitor::Worker {
 public:
  explicit Worker(Options options) : options_(std::move(options)), events_(options_.use_events) {}

  void Run() {
    while (!stopping) {
      must_search_ = search_asked.exchange(false) || must_search_;
      const uint64_t asked = looks_asked;
      const bool looks_at_all = asked != looks_done_;
      News fresh{.looks = looks_done_ = asked};
      if (looks_at_all) LookAgainAtRemoteRoots();
      const double next_poll = Poll(looks_at_all, fresh.changed);
      if (looks_at_all || SteadySeconds() >= NextSearch()) Search(fresh);
      if (fresh.found || !fresh.changed.empty()) Hand(std::move(fresh));
      // A job that writes without a pause would otherwise be read a record at a time.
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      for (const FileEvents::Hint& hint :
           events_.Wait(std::min(next_poll, NextSearch()) - SteadySeconds())) {
        must_search_ = must_search_ || hint.changes_folder;
        if (const auto entry = entries_.find(hint.path); entry != entries_.end())
          entry->second.due = 0;
      }
    }
    ended.set_value();
  }

  News Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(news_, {.looks = news_.looks});
  }

  void Interrupt() const { events_.Interrupt(); }

  std::atomic<bool> stopping = false;
  std::atomic<bool> search_asked = false;
  std::atomic<uint64_t> looks_asked = 0;
  std::promise<void> ended;

 private:
  struct Entry {
    FileStamp stamp;
    double changed_at = 0;
    double due = 0;
    std::string reported_as;  // Empty for what is not read.
    bool affects_search = false;
    bool is_kept = false;
  };

  double NextSearch() const {
    const double idle_gap = std::max(kIdleSearchSeconds, search_seconds_ / kIdleSearchShare);
    return searched_at_ + (must_search_ ? search_seconds_ / kBusySearchShare : idle_gap);
  }

  // Returns when the next entry is due.
  double Poll(bool at_all, std::set<std::string>& changed) {
    const double now = SteadySeconds();
    const double longest =
        std::max(kLongestPoll, static_cast<double>(entries_.size()) / kMostPollsPerSecond);
    double next = now + longest;
    for (auto& [path, entry] : entries_) {
      if (at_all || entry.due <= now) {
        if (const FileStamp stamp = FileStamp::Of(path); stamp != entry.stamp) {
          // A new inode under a folder's old name has lost its hints.
          if (stamp.inode != entry.stamp.inode && entry.reported_as.empty())
            events_.AddFolder(path);
          must_search_ = must_search_ || entry.affects_search || stamp.exists != entry.stamp.exists;
          entry.stamp = stamp;
          entry.changed_at = now;
          if (!entry.reported_as.empty()) changed.insert(entry.reported_as);
        }
        entry.due =
            now + std::clamp((now - entry.changed_at) / kPollsPerIdleTime, kShortestPoll, longest);
        // Entries that are due together cost one waking.
        const double slot = entry.due - now < kLongestPoll ? kShortestPoll : kLongestPoll / 2;
        entry.due = std::max(std::floor(entry.due / slot) * slot, now + kShortestPoll);
      }
      next = std::min(next, entry.due);
    }
    return next;
  }

  void Search(News& fresh) {
    const double start = SteadySeconds();
    must_search_ = false;
    auto found = std::make_shared<Discovery>(Discover());
    for (auto& [path, entry] : entries_) entry.is_kept = false;
    for (const RunPlan& run : found->runs) {
      for (const StreamPlan& stream : run.streams) {
        for (const FilePlan& file : stream) {
          Keep(file.path, /*affects_search=*/false).reported_as = file.path;
          // SQLite writes to this file first.
          if (file.changes_in_place)
            Keep(file.path.native() + "-wal", true).reported_as = file.path;
        }
      }
    }
    for (const std::string& folder : found->folders) {
      if (!entries_.contains(folder)) events_.AddFolder(folder);
      Keep(folder, /*affects_search=*/true);
    }
    for (const std::string& file : found->undecided) Keep(file, /*affects_search=*/true);
    for (const std::string& root : options_.roots) {
      if (entries_.contains(root) && entries_[root].is_kept && entries_[root].affects_search)
        continue;
      const bool is_read = entries_.contains(root) && entries_[root].is_kept;
      if (is_read) events_.AddFolder(std::filesystem::path(root).parent_path());
      Keep(root, !is_read);
    }
    std::erase_if(entries_, [](const auto& entry) { return !entry.second.is_kept; });
    for (const auto& marker : found->end_markers) {
      fresh.marker_times.push_back(FileStamp::Of(marker).modified());
    }
    found->folders = {};
    found->undecided = {};
    found->skipped = {};
    fresh.found = std::move(found);
    searched_at_ = SteadySeconds();
    search_seconds_ = searched_at_ - start;
  }

  // Files come and go during a search, which must not end the watch.
  Discovery Discover() {
    while (!stopping) {
      try {
        return options_.discover();
      } catch (const std::exception&) {
        events_.Wait(kLongestPoll);
      }
    }
    return {};
  }

  Entry& Keep(const std::string& path, bool affects_search) {
    const auto [place, is_new] = entries_.try_emplace(path);
    Entry& entry = place->second;
    if (is_new) {
      const double now = SteadySeconds();
      entry.stamp = FileStamp::Of(path);
      const double age = entry.stamp.exists ? UnixSeconds() - entry.stamp.modified() : 0;
      entry.changed_at = now - std::max(age, 0.0);
      entry.due = now + kShortestPoll;
      // It may have changed between the search and this first look.
      must_search_ = must_search_ || (affects_search && age < 60);
    }
    entry.affects_search = affects_search || (entry.is_kept && entry.affects_search);
    entry.is_kept = true;
    return entry;
  }

  void Hand(News fresh) {
    {
      const std::lock_guard lock(mutex_);
      news_.changed.merge(fresh.changed);
      news_.looks = fresh.looks;
      if (fresh.found) {
        news_.found = std::move(fresh.found);
        news_.marker_times = std::move(fresh.marker_times);
      }
    }
    options_.on_news();
  }

  Options options_;
  FileEvents events_;
  std::unordered_map<std::string, Entry> entries_;
  bool must_search_ = true;
  double searched_at_ = 0;
  double search_seconds_ = 0;
  uint64_t looks_done_ = 0;

  std::mutex mutex_;
  News news_;
};

Monitor::Monitor(Options options)
    : worker_(std::make_shared<Worker>(std::move(options))),
      thread_([worker = worker_] { worker->Run(); }) {}

Monitor::~Monitor() {
  worker_->stopping = true;
  worker_->Interrupt();
  if (worker_->ended.get_future().wait_for(std::chrono::seconds(1)) == std::future_status::ready) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

Monitor::News Monitor::Take() { return worker_->Take(); }

void Monitor::SearchSoon() {
  worker_->search_asked = true;
  worker_->Interrupt();
}

uint64_t Monitor::LookAtAll() {
  const uint64_t number = ++worker_->looks_asked;
  worker_->Interrupt();
  return number;
}

}  // namespace trainrules
