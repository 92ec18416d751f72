#include "engine/eval/router.h"

#include <algorithm>

namespace trainrules {

void Router::Route(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    const uint32_t index = sample.series->index;
    if (index >= paths_.size() || !paths_[index].bound) Bind(*sample.series);
    Path& path = paths_[index];
    const bool rewinds = sample.step < path.step;
    // When a job restarts, each of its series goes back; only the first of them counts.
    if (rewinds && path.restarts == restarts_) {
      ++restarts_;
      restarted_at_ = sequence_ + 1;
    }
    path.restarts = restarts_;
    path.step = sample.step;
    ++sequence_;
    for (const Destination& destination : path.destinations) {
      destination.inbox->emplace_back(sample, sequence_, destination.member, restarts_, rewinds);
    }
    if (path.thinned.empty()) continue;
    Thinning& thinning = path.thinning;
    thinning.Observe(sample, rewinds);
    const uint32_t stride = thinning.stride();
    if (!thinning.is_near_jump() && !thinning.IsDrawn(stride)) continue;
    for (const Destination& destination : path.thinned) {
      if (uint32_t* shared = destination.shared_stride) {
        *shared = std::max(*shared, stride);
        if (!rewinds && !thinning.IsDrawn(*shared)) continue;
      }
      destination.inbox->emplace_back(sample, sequence_, destination.member, restarts_, rewinds);
    }
  }
}

void Router::Bind(const Series& series) {
  if (series.index >= paths_.size()) paths_.resize(series.index + 1);
  paths_[series.index].bound = true;
  Path& path = paths_[series.index];
  bind_(series, sequence_ + 1, path.destinations);
  std::ranges::copy_if(path.destinations, std::back_inserter(path.thinned),
                       &Destination::is_thinned);
  std::erase_if(path.destinations, [](const Destination& one) { return one.is_thinned; });
  series_.push_back(&series);
}

int64_t Router::HighestStep() const {
  int64_t highest = kNoStep;
  for (const Path& path : paths_) highest = std::max(highest, path.step);
  return highest;
}

}  // namespace trainrules
