// Operations that keep a fixed amount for each series. At a restart, what they learnt before the
// step that the job went back to still holds; anything else cannot be undone, and starts afresh.

#include <optional>
#include <utility>

#include "engine/eval/memory.h"
#include "engine/eval/summaries.h"
#include "engine/language/functions.h"
#include "model/alert.h"

namespace trainrules {
namespace {

template <typename Summary>
class SoFar {
 public:
  void Rewind(const Node& /*node*/, int64_t step) {
    if (changed_at_ >= step) *this = {};
  }

  double Next(const Node& node, const Sample& sample, double input) {
    // An extreme stands until it is beaten, and most points do not beat it.
    const bool stands = std::is_same_v<Summary, Extremes> &&
                        (node.aggregate == Aggregate::kMax ? input <= result_ : input >= result_);
    if (!stands && IsFinite(input)) {
      summary_ = summary_.Join(Summary::Of(input));
      result_ = summary_.Result(node.aggregate);
      changed_at_ = sample.step;
    }
    if (!long_enough_) {
      if (IsFinite(input)) seen_.Extend(sample);
      long_enough_ = node.at_least.IsCoveredBy(seen_, sample);
    }
    return long_enough_ ? result_ : kUnknown;
  }

 private:
  Summary summary_;
  Stretch seen_;
  double result_ = kUnknown;
  int64_t changed_at_ = kNoStep;
  bool long_enough_ = false;
};

// The first finite value, or the latest.
template <bool kKeepsFirst>
class Kept {
 public:
  void Rewind(const Node& /*node*/, int64_t step) {
    if (step_ >= step) value_ = kUnknown;
  }

  double Next(const Node& /*node*/, const Sample& sample, double input) {
    if (IsFinite(input) && !(kKeepsFirst && IsKnown(value_))) {
      value_ = input;
      step_ = sample.step;
    }
    return value_;
  }

 private:
  double value_ = kUnknown;
  int64_t step_ = kNoStep;
};

// One point back. It is small, since a rule can keep one for each element of a tensor's sample.
class PointBefore {
 public:
  void Rewind(const Node& /*node*/, int64_t /*step*/) { value_ = kUnknown; }
  double Next(const Node& /*node*/, const Sample& /*sample*/, double input) {
    return std::exchange(value_, input);
  }

 private:
  double value_ = kUnknown;
};

// The newest point that is at least the span old.
class Previous {
 public:
  void Rewind(const Node& /*node*/, int64_t step) {
    while (points_.size() > oldest_ && points_.back().step >= step) points_.pop_back();
  }
  double Next(const Node& node, const Sample& sample, double input) {
    const auto is_old = [&](size_t i) {
      return i < points_.size() &&
             node.span.IsCoveredBy({points_.size() - i, points_[i].step, points_[i].time}, sample);
    };
    while (is_old(oldest_ + 1) || points_.size() - oldest_ > kMostPoints) ++oldest_;
    const double earlier = is_old(oldest_) ? points_[oldest_].value : kUnknown;
    if (2 * oldest_ > points_.size()) {
      points_.erase(points_.begin(), points_.begin() + static_cast<ptrdiff_t>(oldest_));
      oldest_ = 0;
    }
    points_.push_back({sample.step, sample.time, input});
    return earlier;
  }

 private:
  static constexpr auto kMostPoints = static_cast<size_t>(kMostWindowPoints);

  std::vector<Point> points_;
  size_t oldest_ = 0;
};

class Every {
 public:
  void Rewind(const Node& /*node*/, int64_t /*step*/) { since_.reset(); }
  double Next(const Node& node, const Sample& sample, double /*input*/) {
    if (since_) ++since_->points;
    if (since_ && !node.span.IsCoveredBy(*since_, sample)) return 0;
    since_ = {0, sample.step, sample.time};
    return 1;
  }

 private:
  std::optional<Stretch> since_;
};

// An unknown condition neither lengthens nor ends a streak.
class Streak {
 public:
  void Rewind(const Node& /*node*/, int64_t /*step*/) { length_ = 0; }

  double Next(const Node& /*node*/, const Sample& /*sample*/, double input) {
    if (!IsKnown(input)) return kUnknown;
    return length_ = (length_ + 1) * input;
  }

 private:
  double length_ = 0;
};

class StepsSince {
 public:
  void Rewind(const Node& /*node*/, int64_t step) {
    if (last_true_ >= step) last_true_ = kNoStep;
  }

  double Next(const Node& /*node*/, const Sample& sample, double input) {
    if (input == 1) last_true_ = sample.step;
    if (last_true_ == kNoStep) return kUnknown;
    return static_cast<double>(sample.step) - static_cast<double>(last_true_);
  }

 private:
  int64_t last_true_ = kNoStep;
};

class Ema {
 public:
  void Rewind(const Node& /*node*/, int64_t /*step*/) { average_ = kUnknown; }

  double Next(const Node& node, const Sample& /*sample*/, double input) {
    if (IsFinite(input)) {
      average_ = IsKnown(average_) ? average_ + node.constant() * (input - average_) : input;
    }
    return average_;
  }

 private:
  double average_ = kUnknown;
};

template <typename State>
std::unique_ptr<Memory> MemoryOf(const Node& node) {
  return std::make_unique<PerSeries<State>>(node);
}

}  // namespace

std::unique_ptr<Memory> MakeMemory(const Node& node) {
  if (node.op == Op::kWindow && node.reach == Reach::kShare) return MakeGrowingWindow(node);
  if (node.op == Op::kWindow && node.reach != Reach::kSoFar) return MakeWindow(node);
  switch (node.op) {
    case Op::kFirst:
      return MemoryOf<Kept<true>>(node);
    case Op::kLast:
      return MemoryOf<Kept<false>>(node);
    case Op::kPrevious:
      return node.span == Span() ? MemoryOf<PointBefore>(node) : MemoryOf<Previous>(node);
    case Op::kEvery:
      return MemoryOf<Every>(node);
    case Op::kStreak:
      return MemoryOf<Streak>(node);
    case Op::kStepsSince:
      return MemoryOf<StepsSince>(node);
    case Op::kEma:
      return MemoryOf<Ema>(node);
    default:
      return WithSummary(node.aggregate,
                         [&](auto summary) { return MemoryOf<SoFar<decltype(summary)>>(node); });
  }
}

}  // namespace trainrules
