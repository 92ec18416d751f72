#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "readers/follow/followed_stream.h"
#include "readers/merge.h"
#include "readers/merge_order.h"
#include "readers/writer_split.h"

namespace trainrules {

// What all followed runs share. Reads that hang keep it alive.
struct FollowContext {
  FollowContext(ThreadPool& pool, std::optional<std::filesystem::path> summary_folder,
                std::function<void()> on_turn)
      : pool(pool), summaries(std::move(summary_folder)), on_turn(std::move(on_turn)) {}

  ThreadPool& pool;  // It must have threads, since no caller waits for a read.
  Summaries summaries;
  std::function<void()> on_turn;  // Called on a pool thread after each read.
  std::atomic<int> running = 0;
};

// Reads one run from its start and follows it, without ever blocking the caller. Files that stand
// still are merged exactly as ReadRun does. Of files that grow, one that lags is waited for only
// briefly, and is_disordered() then tells that a replay would give another order.
class FollowedRun {
 public:
  FollowedRun(RunPlan plan, std::shared_ptr<SeriesTable> series,
              std::shared_ptr<FollowContext> context);

  // Takes a later plan of the same run.
  void Extend(const RunPlan& plan);
  void NoteChange(const std::string& path);
  // Reads on to the end, as if no more bytes will come.
  void Complete();

  // Gives the sink what is ready and starts further reads. `now` is in steady seconds. Returns when
  // to call again at the latest; a finished read calls for it sooner.
  double Pump(double now, RunSink& sink);

  // All that was known to be there has gone to the sink.
  bool is_caught_up() const { return busy_ == 0 && order_.empty(); }
  // It gives nothing more: the run has to be read afresh, from a new plan.
  bool is_broken() const { return is_broken_; }
  bool is_disordered() const { return is_disordered_; }
  // A writer has recorded its end, and no log has grown since.
  bool says_ended() const { return says_ended_; }
  double newest_modified() const { return newest_modified_; }
  // The collectors' logs count only here, since they grow whether or not the job lives.
  double newest_reading() const { return newest_reading_; }
  // Points that stay the same for as long as the job does: each log's first, and of its loss the
  // 2nd, 4th, 8th and so on, and the first that is not finite. The high half of a mark is a hash of
  // the place, and the low half one of the point.
  const std::set<uint64_t>& marks() const { return marks_; }

 private:
  struct Reading;
  struct Cursor {
    const Sample& head() const { return batch.samples[next]; }
    bool is_empty() const { return next == batch.samples.size(); }

    std::shared_ptr<Reading> reading;
    std::shared_ptr<Job> job;  // While a turn is under way or waits to be taken.
    std::vector<std::function<void(FollowedStream&)>> pending;  // For when it is not.
    Batch batch;
    size_t next = 0;
    double asked_at = 0;
    double arrived_at = 0;
    double retry_at = kInfinity;
    int64_t highest_order = INT64_MIN;
    std::string name;  // Of its first file.
    const Series* loss = nullptr;
    uint64_t losses = 0;
    bool has_bad_loss = false;
    bool has_mark = false;
    bool is_collected = false;
    bool is_checkpoint = false;
    bool is_telemetry = false;
    bool was_passed = false;  // Others were merged while it had nothing.
  };
  struct Known {
    size_t cursor = 0;
    Origin origin;
    bool is_checkpoint = false;
    uint64_t short_size = 0;
  };

  bool AddFile(const FilePlan& file);
  void TakeMarks(Cursor& cursor);
  void Refill(size_t stream, double now, RunSink& sink);
  void StartTurn(Cursor& cursor, double now);
  double AwaitedUntil(const Cursor& cursor) const;
  double Merge(double now, RunSink& sink);

  std::string name_;
  std::shared_ptr<SeriesTable> series_;
  std::shared_ptr<FollowContext> context_;
  WriterSplit writers_;
  std::deque<Cursor> cursors_;
  std::map<std::pair<std::string, std::string>, size_t> streams_;  // By source and format.
  std::map<std::string, Known> files_;
  MergeOrder order_;
  std::vector<Sample> merged_;
  Sample latest_;  // The highest time and step merged so far.
  size_t busy_ = 1;
  bool is_live_ = false;  // It has caught up once.
  bool is_complete_ = false;
  bool is_broken_ = false;
  bool is_disordered_ = false;
  bool says_ended_ = false;
  double newest_modified_ = 0;
  double newest_reading_ = 0;
  std::set<uint64_t> marks_;
};

}  // namespace trainrules
