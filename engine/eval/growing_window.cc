#include <cmath>

#include "engine/eval/memory.h"
#include "engine/eval/summaries.h"

namespace trainrules {
namespace {

// The history is kept as summaries of equal blocks, which double in length when there are too many.
// The window starts at a block's edge, so it is exact up to kMostBlocks values and then too long
// by under a thirtieth of the history.
template <typename Summary>
class GrowingWindow {
 public:
  void Rewind(const Node& node, int64_t step) {
    while (!blocks_.empty() && blocks_.back().last_step >= step) blocks_.pop_back();
    if (blocks_.empty()) *this = {};
    open_ = {};
    open_points_ = 0;
    seen_.points = blocks_.size() * block_points_;
    JoinLatest(node);
  }

  double Next(const Node& node, const Sample& sample, double input) {
    if (IsFinite(input)) {
      seen_.Extend(sample);
      open_ = open_.Join(Summary::Of(input));
      if (++open_points_ == block_points_) CloseBlock(node, sample.step);
    }
    if (seen_.points == 0 || !node.at_least.IsCoveredBy(seen_, sample)) return kUnknown;
    return latest_.Join(open_).Result(node.aggregate);
  }

 private:
  static constexpr size_t kMostBlocks = 128;

  struct Block {
    Summary summary;
    int64_t last_step = kNoStep;
  };

  void CloseBlock(const Node& node, int64_t step) {
    blocks_.push_back({std::exchange(open_, {}), step});
    open_points_ = 0;
    if (blocks_.size() == kMostBlocks) {
      for (size_t i = 0; i < kMostBlocks / 2; ++i) {
        const Block& later = blocks_[2 * i + 1];
        blocks_[i] = {blocks_[2 * i].summary.Join(later.summary), later.last_step};
      }
      blocks_.resize(kMostBlocks / 2);
      block_points_ *= 2;
    }
    JoinLatest(node);
  }

  void JoinLatest(const Node& node) {
    const double wanted = std::ceil(node.span.amount * static_cast<double>(blocks_.size()));
    latest_ = {};
    for (const Block& block : std::span(blocks_).last(static_cast<size_t>(wanted))) {
      latest_ = latest_.Join(block.summary);
    }
  }

  std::vector<Block> blocks_;
  Summary latest_;  // Of the closed blocks in the window.
  Summary open_;
  uint64_t open_points_ = 0;
  uint64_t block_points_ = 1;
  Stretch seen_;
};

}  // namespace

std::unique_ptr<Memory> MakeGrowingWindow(const Node& node) {
  return WithSummary(node.aggregate, [&](auto summary) -> std::unique_ptr<Memory> {
    return std::make_unique<PerSeries<GrowingWindow<decltype(summary)>>>(node);
  });
}

}  // namespace trainrules
