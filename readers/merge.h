#pragma once

#include <span>

#include "readers/discovery.h"
#include "readers/reader.h"

namespace trainrules {

class RunSink {
 public:
  virtual ~RunSink() = default;

  // The samples, and the tensors that they point to, are valid during the call.
  virtual void OnSamples(std::span<const Sample> samples) = 0;
  // Once for each batch, for its problems and its count of bytes.
  virtual void OnBatch(const Batch& batch) = 0;
};

// Reads a run to its end. Each stream keeps its own order, and streams are merged by recorded
// time, or by step where there is none. The order depends on the data alone: not on threads, nor
// on how the bytes arrive.
void ReadRun(const RunPlan& run, const ReadContext& context, RunSink& sink);

}  // namespace trainrules
