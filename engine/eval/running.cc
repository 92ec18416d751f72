// Operations that keep a fixed amount for each series. At a restart, what they learnt before the
// step that the job went back to still holds; anything else cannot be undone, and starts afresh.

#include <boost/circular_buffer.hpp>

#include "engine/eval/memory.h"
#include "engine/eval/summaries.h"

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

class First {
 public:
  void Rewind(const Node& /*node*/, int64_t step) {
    if (step_ >= step) value_ = kUnknown;
  }

  double Next(const Node& /*node*/, const Sample& sample, double input) {
    if (!IsKnown(value_) && IsFinite(input)) {
      value_ = input;
      step_ = sample.step;
    }
    return value_;
  }

 private:
  double value_ = kUnknown;
  int64_t step_ = kNoStep;
};

class Previous {
 public:
  void Rewind(const Node& /*node*/, int64_t step) {
    while (!points_.empty() && points_.back().first >= step) points_.pop_back();
  }

  double Next(const Node& node, const Sample& sample, double input) {
    if (points_.capacity() == 0) points_.set_capacity(static_cast<size_t>(node.constant()));
    const double earlier = points_.full() ? points_.front().second : kUnknown;
    points_.push_back({sample.step, input});
    return earlier;
  }

 private:
  boost::circular_buffer<std::pair<int64_t, double>> points_;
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

std::unique_ptr<Memory> MakeRunning(const Node& node) {
  switch (node.op) {
    case Op::kFirst:
      return MemoryOf<First>(node);
    case Op::kPrevious:
      return MemoryOf<Previous>(node);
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
