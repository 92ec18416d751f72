#include "readers/merge.h"

#include <algorithm>
#include <deque>

#include "readers/merge_order.h"
#include "readers/stream.h"
#include "readers/writer_split.h"

namespace trainrules {
namespace {

class Merger {
 public:
  Merger(const RunPlan& run, const ReadContext& context, RunSink& sink)
      : sink_(sink), writers_(context.series) {
    for (const StreamPlan& plan : run.streams) {
      writers_.AddStream(plan.front());
      cursors_.emplace_back(plan, context, BudgetPerStream(run.streams.size()));
    }
  }

  void Run() {
    for (size_t stream = 0; stream < cursors_.size(); ++stream) Enqueue(stream);
    while (!order_.empty()) {
      const size_t stream = order_.Pop();
      Cursor& cursor = cursors_[stream];
      const bool alone = order_.empty();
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
    order_.Push(cursor.head(), stream);
  }

  RunSink& sink_;
  WriterSplit writers_;
  std::deque<Cursor> cursors_;
  MergeOrder order_;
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
