#include "readers/follow/followed_run.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "readers/io/crc32c.h"
#include "readers/readings/readings_format.h"

namespace trainrules {
namespace {

// How long a stream holds up the others: one that has just grown, one whose read is slow, and one
// whose read is slow during a replay. No live sample waits longer than the last of these.
constexpr double kAfterGrowth = 0.3;
constexpr double kLiveRead = 0.3;
constexpr double kReplayRead = 5;
constexpr double kLongestHold = 0.6;

constexpr double kAnotherLook = 0.05;

uint64_t MarkOf(const std::string& place, const Sample& sample) {
  const std::array numbers = {static_cast<double>(sample.step), sample.time, sample.value};
  const auto bytes = std::bit_cast<std::array<char, sizeof numbers>>(numbers);
  return uint64_t{Crc32c(place + sample.series->name)} << 32 | Crc32c({bytes.data(), bytes.size()});
}

}  // namespace

// All that a pool thread touches. It outlives the run if a read does.
struct FollowedRun::Reading {
  Reading(const std::string& run, std::shared_ptr<SeriesTable> table,
          std::shared_ptr<FollowContext> shared)
      : series(std::move(table)),
        context(std::move(shared)),
        stream(run, *series, context->pool, context->summaries) {}

  std::shared_ptr<SeriesTable> series;
  std::shared_ptr<FollowContext> context;
  FollowedStream stream;
  FollowedStream::Turn turn;
  std::atomic<bool> is_ready = false;
};

FollowedRun::FollowedRun(RunPlan plan, std::shared_ptr<SeriesTable> series,
                         std::shared_ptr<FollowContext> context)
    : name_(plan.name),
      series_(std::move(series)),
      context_(std::move(context)),
      writers_(*series_) {
  context_->summaries.AddDeleted(plan);
  for (const StreamPlan& stream : plan.streams) {
    for (const FilePlan& file : stream) AddFile(file);
  }
}

// Returns whether the file is new.
bool FollowedRun::AddFile(const FilePlan& file) {
  const auto [stream, is_new_stream] =
      streams_.try_emplace({file.source, file.format}, cursors_.size());
  if (is_new_stream) {
    cursors_.push_back({.reading = std::make_shared<Reading>(name_, series_, context_),
                        .name = file.relative_path,
                        .has_mark = file.is_checkpoint,
                        .is_collected = file.format == kReadingsFormat,
                        .is_checkpoint = file.is_checkpoint,
                        .was_passed = latest_.series != nullptr});
    writers_.AddStream(file);
  }
  const auto [entry, is_new] = files_.try_emplace(
      file.path, Known{stream->second, file.origin, file.is_checkpoint, file.short_size});
  Known& known = entry->second;
  const Origin& origin = file.origin;
  if (known.cursor != stream->second || known.origin.worker != origin.worker ||
      known.origin.label != origin.label || known.origin.mode != origin.mode) {
    is_broken_ = true;
  }
  if (std::exchange(known.short_size, file.short_size) != file.short_size) is_disordered_ = true;
  if (!is_new) return false;
  Cursor& cursor = cursors_[known.cursor];
  if (file.order < cursor.highest_order) is_disordered_ = true;
  cursor.highest_order = std::max(cursor.highest_order, file.order);
  cursor.pending.emplace_back([file](FollowedStream& followed) { followed.Add(file); });
  return true;
}

void FollowedRun::Extend(const RunPlan& plan) {
  bool has_new_log = false;
  size_t logs = 0;
  for (const StreamPlan& stream : plan.streams) {
    for (const FilePlan& file : stream) {
      has_new_log = (AddFile(file) && !file.is_checkpoint) || has_new_log;
      logs += file.is_checkpoint ? 0 : 1;
    }
  }
  // Where one log has gone and another has come, that may be the same one under a new name.
  const auto is_log = [](const auto& entry) { return !entry.second.is_checkpoint; };
  if (has_new_log && std::cmp_greater(std::ranges::count_if(files_, is_log), logs))
    is_broken_ = true;
  for (Cursor& cursor : cursors_) cursor.pending.emplace_back(&FollowedStream::RetryWaiting);
  ++busy_;
}

void FollowedRun::NoteChange(const std::string& path) {
  const auto file = files_.find(path);
  if (file == files_.end()) return;
  cursors_[file->second.cursor].pending.emplace_back(
      [path](FollowedStream& followed) { followed.NoteChange(path); });
  ++busy_;
}

void FollowedRun::Complete() {
  is_complete_ = true;
  for (Cursor& cursor : cursors_) cursor.pending.emplace_back(&FollowedStream::Complete);
  ++busy_;
}

void FollowedRun::StartTurn(Cursor& cursor, double now) {
  FollowedStream& stream = cursor.reading->stream;
  for (const auto& change : std::exchange(cursor.pending, {})) change(stream);
  if (!stream.HasWork()) return;
  cursor.asked_at = now;
  cursor.reading->is_ready = false;
  cursor.job =
      context_->pool.Submit([reading = cursor.reading, budget = BudgetPerStream(cursors_.size())] {
        ++reading->context->running;
        reading->turn = reading->stream.Read(budget);
        --reading->context->running;
        reading->is_ready = true;
        reading->context->on_turn();
      });
}

void FollowedRun::TakeMarks(Cursor& cursor) {
  const Sample& head = cursor.head();
  // A profile's figures change when a fuller file of it arrives, so they tell no job.
  if (!std::exchange(cursor.has_mark, true) && !head.series->In("profile")) {
    // Its place is its own value too, since a log that is renamed or rotated is still this job's.
    // Each launch has its own logs of readings, so another such log is another job.
    marks_.insert(
        MarkOf(cursor.is_collected ? cursor.name : std::to_string(MarkOf("", head)), head));
  }
  for (const Sample& sample : cursor.batch.samples) {
    if (cursor.loss == nullptr && sample.tensor == nullptr && sample.series->In("losses")) {
      cursor.loss = sample.series;
    }
    if (sample.series != cursor.loss) continue;
    if (std::has_single_bit(++cursor.losses)) {
      marks_.insert(MarkOf(cursor.name + std::to_string(cursor.losses), sample));
    }
    if (!IsFinite(sample.value) && !std::exchange(cursor.has_bad_loss, true)) {
      marks_.insert(MarkOf(cursor.name, sample));
    }
  }
}

void FollowedRun::Refill(size_t stream, double now, RunSink& sink) {
  Cursor& cursor = cursors_[stream];
  if (cursor.job && cursor.is_empty() && cursor.reading->is_ready) {
    cursor.job.reset();
    FollowedStream::Turn turn = std::move(cursor.reading->turn);
    is_broken_ = is_broken_ || turn.is_broken;
    if (is_broken_) return;
    double& newest = cursor.is_collected ? newest_reading_ : newest_modified_;
    newest = std::max(newest, turn.modified);
    cursor.batch = std::move(turn.batch);
    cursor.next = 0;
    if (cursor.batch.wants_another_look) cursor.retry_at = now + kAnotherLook;
    // A job's last checkpoint or profile is often found after its end mark.
    const bool goes_on = !cursor.batch.samples.empty() && !cursor.is_checkpoint &&
                         !cursor.is_collected && cursor.batch.profiles.empty();
    says_ended_ = cursor.batch.ends_job || (says_ended_ && !goes_on);
    sink.OnBatch(cursor.batch);
    if (!cursor.is_empty()) {
      const Sample& head = cursor.head();
      TakeMarks(cursor);
      const bool is_behind = IsFinite(head.time) && IsFinite(latest_.time)
                                 ? head.time <= latest_.time
                                 : head.step <= latest_.step;
      is_disordered_ = is_disordered_ || (std::exchange(cursor.was_passed, false) && is_behind);
      cursor.is_telemetry = head.step == kNoStep;
      cursor.arrived_at = is_live_ ? now : 0;
      order_.Push(head, stream);
    }
  }
  if (now >= cursor.retry_at) {
    cursor.retry_at = kInfinity;
    cursor.pending.emplace_back(&FollowedStream::RetryWaiting);
  }
  if (!cursor.job) StartTurn(cursor, now);
}

double FollowedRun::AwaitedUntil(const Cursor& cursor) const {
  if (!cursor.is_empty()) return 0;
  if (is_complete_) return cursor.job ? kInfinity : 0;
  const double read = cursor.job ? cursor.asked_at + (is_live_ ? kLiveRead : kReplayRead) : 0;
  const bool has_grown = cursor.arrived_at > 0 && !cursor.is_telemetry;
  return std::max(read, has_grown ? cursor.arrived_at + kAfterGrowth : 0);
}

// Returns until when the rest is held.
double FollowedRun::Merge(double now, RunSink& sink) {
  double awaited = 0;
  for (const Cursor& cursor : cursors_) awaited = std::max(awaited, AwaitedUntil(cursor));
  double held_until = kInfinity;
  while (!order_.empty()) {
    const double arrived = cursors_[order_.Top()].arrived_at;
    const double until =
        arrived > 0 && !is_complete_ ? std::min(awaited, arrived + kLongestHold) : awaited;
    if (until > now) {
      held_until = until;
      break;
    }
    const size_t stream = order_.Pop();
    Cursor& cursor = cursors_[stream];
    do {
      Sample& sample = merged_.emplace_back(cursor.head());
      sample.series = writers_.Resolve(sample.series, stream);
    } while (++cursor.next < cursor.batch.samples.size() && order_.empty());
    const Sample& last = merged_.back();
    latest_ = {last.series, std::max(latest_.step, last.step), std::fmax(latest_.time, last.time)};
    if (cursor.is_empty()) {
      awaited = std::max(awaited, AwaitedUntil(cursor));
    } else {
      order_.Push(cursor.head(), stream);
    }
  }
  if (merged_.empty()) return held_until;
  sink.OnSamples(merged_);
  merged_.clear();
  for (Cursor& cursor : cursors_) {
    if (!cursor.is_empty()) continue;
    // Those that ran dry just now and are still awaited have missed nothing.
    cursor.was_passed =
        cursor.was_passed ||
        (cursors_.size() > 1 && (cursor.batch.samples.empty() || AwaitedUntil(cursor) <= now));
    cursor.batch = {};
    cursor.next = 0;
  }
  return held_until;
}

double FollowedRun::Pump(double now, RunSink& sink) {
  if (is_broken_ || is_caught_up()) return kInfinity;
  for (size_t stream = 0; stream < cursors_.size(); ++stream) Refill(stream, now, sink);
  if (is_broken_) return kInfinity;
  double next = Merge(now, sink);
  busy_ = 0;
  for (const Cursor& cursor : cursors_) {
    busy_ += cursor.job || cursor.retry_at < kInfinity ? 1 : 0;
    next = std::min(next, cursor.retry_at);
    if (cursor.job && cursor.is_empty() && cursor.reading->is_ready) next = now;
  }
  if (is_caught_up()) {
    is_live_ = true;
    merged_ = {};
  }
  return next;
}

}  // namespace trainrules
