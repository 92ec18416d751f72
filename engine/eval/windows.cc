#include <algorithm>

#include "engine/eval/memory.h"
#include "engine/eval/summaries.h"
#include "engine/eval/trend.h"
#include "engine/language/functions.h"

namespace trainrules {
namespace {

using Entries = std::span<const WindowEntry>;

// A tracker follows a window's entries. It is told of each new one and, before it goes, of the
// oldest.

// Constant time on average: the older entries are summarised from each one to their end, once.
template <typename Summary>
class SlidingTracker {
 public:
  void Add(double value) { newer_ = newer_.Join(Summary::Of(value)); }
  void RemoveOldest(Entries entries) {
    if (older_.empty()) {
      Summary tail;
      for (size_t i = entries.size(); i-- > 0;) {
        tail = Summary::Of(entries[i].value).Join(tail);
        older_.push_back(tail);
      }
      newer_ = {};
    }
    older_.pop_back();
  }
  double Result(const Node& node, Entries /*entries*/, Span::Unit /*unit*/) const {
    return (older_.empty() ? newer_ : older_.back().Join(newer_)).Result(node.aggregate);
  }

 private:
  std::vector<Summary> older_;
  Summary newer_;
};

class OrderTracker {
 public:
  void Add(double value) { sorted_.insert(std::ranges::upper_bound(sorted_, value), value); }
  void RemoveOldest(Entries entries) {
    sorted_.erase(std::ranges::lower_bound(sorted_, entries.front().value));
  }
  double Result(const Node& node, Entries /*entries*/, Span::Unit /*unit*/) const {
    return OrderStatistic(node, sorted_);
  }

 private:
  std::vector<double> sorted_;
};

struct SlopeTracker {
  void Add(double /*value*/) {}
  void RemoveOldest(Entries /*entries*/) {}
  static double Result(const Node& node, Entries entries, Span::Unit unit) {
    const bool per_second = unit == Span::Unit::kSeconds;
    return node.aggregate == Aggregate::kSlope ? Slope(entries, per_second)
                                               : RobustSlope(entries, per_second);
  }
};

// The finite values in a stretch of one series.
template <typename Tracker>
class Window {
 public:
  void Rewind(const Node& /*node*/, int64_t step) {
    while (!entries().empty() && store_.back().step >= static_cast<double>(step)) store_.pop_back();
    tracker_ = {};
    for (const WindowEntry& entry : entries()) tracker_.Add(entry.value);
    // Entries that had already left are gone for good, so the window has to fill again.
    seen_ = {};
    if (!entries().empty()) {
      seen_ = {entries().size(), static_cast<int64_t>(entries()[0].step), entries()[0].time};
    }
    frozen_ = false;
  }

  double Next(const Node& node, const Sample& sample, double input) {
    if (frozen_) return frozen_result_;
    const Span span = node.span.For(sample);
    if (span.amount == 0) return kUnknown;
    // A clock that is set back would leave entries that never age.
    if (span.unit == Span::Unit::kSeconds && !entries().empty() &&
        !(sample.time > store_.back().time - span.amount)) {
      *this = {};
    }
    const auto step = static_cast<double>(sample.step == kNoStep ? ++points_ : sample.step);
    const bool takes_more =
        node.reach == Reach::kLatest || seen_.points == 0 || !span.IsCoveredBy(seen_, sample);
    if (IsFinite(input) && takes_more) {
      store_.emplace_back() = {step, sample.time, input};
      tracker_.Add(input);
      seen_.Extend(sample);
    }
    if (node.reach == Reach::kLatest) DropOld(span, step, sample.time);
    if (seen_.points == 0) return kUnknown;

    const double result = tracker_.Result(node, entries(), span.unit);
    if (node.reach == Reach::kFirst) {
      frozen_ = span.IsCoveredBy(seen_, sample) || entries().size() >= kMostEntries;
      frozen_result_ = result;
    }
    return frozen_ || node.at_least.IsCoveredBy(seen_, sample) ? result : kUnknown;
  }

 private:
  static constexpr auto kMostEntries = static_cast<size_t>(kMostWindowPoints);

  Entries entries() const { return std::span(store_).subspan(oldest_); }

  void DropOld(const Span& span, double step, double time) {
    const auto is_old = [&](const WindowEntry& entry) {
      if (span.unit == Span::Unit::kSteps) return entry.step <= step - span.amount;
      if (span.unit == Span::Unit::kSeconds) return entry.time <= time - span.amount;
      return static_cast<double>(entries().size()) > span.amount;
    };
    while (!entries().empty() && (is_old(store_[oldest_]) || entries().size() > kMostEntries)) {
      tracker_.RemoveOldest(entries());
      ++oldest_;
    }
    if (oldest_ > entries().size()) {
      store_.erase(store_.begin(), store_.begin() + static_cast<ptrdiff_t>(oldest_));
      oldest_ = 0;
    }
  }

  std::vector<WindowEntry> store_;  // Contiguous, unlike a ring, so that it can be viewed whole.
  size_t oldest_ = 0;
  Tracker tracker_;
  Stretch seen_;
  int64_t points_ = 0;
  bool frozen_ = false;  // The first stretch is complete.
  double frozen_result_ = kUnknown;
};

template <typename Tracker>
std::unique_ptr<Memory> WindowOf(const Node& node) {
  return std::make_unique<PerSeries<Window<Tracker>>>(node);
}

}  // namespace

std::unique_ptr<Memory> MakeWindow(const Node& node) {
  if (node.aggregate >= Aggregate::kSlope) return WindowOf<SlopeTracker>(node);
  if (NeedsOrder(node.aggregate)) return WindowOf<OrderTracker>(node);
  return WithSummary(node.aggregate, [&](auto summary) {
    return WindowOf<SlidingTracker<decltype(summary)>>(node);
  });
}

}  // namespace trainrules
