#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/eval/evaluation.h"
#include "engine/eval/thinning.h"

namespace trainrules {

// Numbers a run's samples, notices restarts, and sends each sample to whatever reads its series.
class Router {
 public:
  // Told of each series at its first sample, so in an order that the data decides.
  using Binder = std::function<void(const Series&, uint64_t sequence, std::vector<Destination>&)>;

  // Rows stay in the second-level cache if they are evaluated after this many samples.
  static constexpr size_t kSliceSamples = 2048;

  explicit Router(Binder bind) : bind_(std::move(bind)) {}

  void Route(std::span<const Sample> samples);

  // In order of their first samples.
  const std::vector<const Series*>& series() const { return series_; }
  uint64_t sample_count() const { return sequence_; }
  uint32_t restarts() const { return restarts_; }
  uint64_t restarted_at() const { return restarted_at_; }  // The latest restart's sequence.
  int64_t HighestStep() const;

 private:
  struct Path {
    std::vector<Destination> destinations;
    std::vector<Destination> thinned;
    Thinning thinning;
    int64_t step = kNoStep;
    uint32_t restarts = 0;
    bool bound = false;
  };

  void Bind(const Series& series);

  Binder bind_;
  std::vector<Path> paths_;  // By series index.
  std::vector<const Series*> series_;
  uint64_t sequence_ = 0;
  uint32_t restarts_ = 0;
  uint64_t restarted_at_ = 0;
};

}  // namespace trainrules
