#include "readers/merge.h"

#include <algorithm>
#include <deque>
#include <queue>

#include "readers/stream.h"
#include "readers/writer_split.h"

namespace trainrules {
namespace {

// Memory for batches is shared out among a run's streams.
uint64_t BudgetPerStream(size_t streams) {
  return std::clamp<uint64_t>((8 << 20) / streams, 4 << 10, 512 << 10);
}

// "events.out.tfevents.1700000000.node3.4242.0" is written by "node3.4242.0".
std::string WriterName(const StreamPlan& plan) {
  constexpr std::string_view kMarker = "tfevents.";
  const std::string name = plan.front().path.filename();
  const size_t marker = name.find(kMarker);
  const size_t dot = marker == std::string::npos ? marker : name.find('.', marker + kMarker.size());
  return dot == std::string::npos ? name : name.substr(dot + 1);
}

class Merger {
 public:
  Merger(const RunPlan& run, const ReadContext& context, RunSink& sink)
      : sink_(sink), writers_(context.series, Writers(run)) {
    for (const StreamPlan& plan : run.streams) {
      cursors_.emplace_back(plan, context, BudgetPerStream(run.streams.size()));
    }
  }

  void Run() {
    for (size_t stream = 0; stream < cursors_.size(); ++stream) Enqueue(stream);
    while (!timed_.empty() || !untimed_.empty()) {
      const size_t stream = Dequeue();
      Cursor& cursor = cursors_[stream];
      const bool alone = timed_.empty() && untimed_.empty();
      do {
        Sample& sample = merged_.emplace_back(cursor.head());
        sample.series = writers_.Resolve(sample.series, stream);
      } while (++cursor.next < cursor.batch.samples.size() && alone);
      Enqueue(stream);
    }
  }

 private:
  struct Cursor {
    Cursor(const StreamPlan& plan, const ReadContext& context, uint64_t budget)
        : stream(plan, context, budget) {}
    const Sample& head() const { return batch.samples[next]; }

    Stream stream;
    Batch batch;
    size_t next = 0;
  };

  template <typename Key>
  using Queue = std::priority_queue<std::pair<Key, size_t>, std::vector<std::pair<Key, size_t>>,
                                    std::greater<>>;

  static std::vector<WriterSplit::Writer> Writers(const RunPlan& run) {
    std::vector<WriterSplit::Writer> writers;
    writers.reserve(run.streams.size());
    for (const StreamPlan& plan : run.streams) {
      writers.push_back({WriterName(plan), plan.front().format});
    }
    return writers;
  }

  void Enqueue(size_t stream) {
    Cursor& cursor = cursors_[stream];
    while (cursor.next == cursor.batch.samples.size()) {
      // The batch owns tensors that merged samples point to.
      if (!merged_.empty()) sink_.OnSamples(merged_);
      merged_.clear();
      cursor.next = 0;
      if (cursor.stream.Next(cursor.batch) == nullptr) {
        cursor.batch = {};
        return;
      }
      sink_.OnBatch(cursor.batch);
    }
    if (IsFinite(cursor.head().time)) {
      timed_.emplace(cursor.head().time, stream);
    } else {
      untimed_.emplace(cursor.head().step, stream);
    }
  }

  size_t Dequeue() {
    const bool by_step =
        timed_.empty() ||
        (!untimed_.empty() && untimed_.top().first < cursors_[timed_.top().second].head().step);
    const size_t stream = by_step ? untimed_.top().second : timed_.top().second;
    by_step ? untimed_.pop() : timed_.pop();
    return stream;
  }

  RunSink& sink_;
  WriterSplit writers_;
  std::deque<Cursor> cursors_;
  Queue<double> timed_;
  Queue<int64_t> untimed_;
  std::vector<Sample> merged_;
};

}  // namespace

void ReadRun(const RunPlan& run, const ReadContext& context, RunSink& sink) {
  if (run.streams.size() != 1) {
    Merger(run, context, sink).Run();
    return;
  }
  Stream stream(run.streams.front(), context, BudgetPerStream(1));
  for (Batch batch; stream.Next(batch) != nullptr;) {
    sink.OnBatch(batch);
    sink.OnSamples(batch.samples);
  }
}

}  // namespace trainrules
