#include "readers/profiles/host_time.h"

#include <algorithm>
#include <tuple>

#include "model/text.h"

namespace trainrules::profiles {
namespace {

// Python's calls and the framework's operations nest among their own kind, and not in each other.
auto StackOf(const Interval& interval) {
  return std::pair(interval.track, interval.activity == Activity::kPython);
}

// The bytes that each thread allocated, up to any time.
class AllocatedBytes {
 public:
  explicit AllocatedBytes(const Timeline& timeline) : by_thread_(timeline.threads.size()) {
    for (const Allocation& one : timeline.allocations) {
      if (one.bytes <= 0) continue;
      std::deque<Total>& totals = by_thread_[one.thread];
      totals.push_back(
          {one.time, (totals.empty() ? 0 : totals.back().bytes) + static_cast<double>(one.bytes)});
    }
  }

  double During(const Interval& interval) const {
    return Before(interval.track, interval.end) - Before(interval.track, interval.start);
  }

 private:
  struct Total {
    Nanos time;
    double bytes;
  };

  double Before(uint16_t thread, Nanos time) const {
    const std::deque<Total>& totals = by_thread_[thread];
    const auto later = std::ranges::lower_bound(totals, time, {}, &Total::time);
    return later == totals.begin() ? 0 : std::prev(later)->bytes;
  }

  std::vector<std::deque<Total>> by_thread_;
};

// Goes through each thread's intervals, outer before inner, with a stack of those that are open.
class Sweep {
 public:
  struct Totals {
    double count = 0;
    double total = 0;
    double self = 0;
    double bytes = 0;
    Activity activity = Activity::kOperation;
  };

  Sweep(const Timeline& timeline, const std::vector<Period>& steps, const TimeSet& waits)
      : steps_(steps),
        waits_(waits),
        feeds_input_(timeline.threads.size()),
        totals_(timeline.names.size()),
        by_step_(steps.size()) {
    const AllocatedBytes allocated(timeline);
    for (const Interval& interval : timeline.host) {
      if (interval.input != InputRole::kNone) feeds_input_[interval.track] = true;
    }
    for (const Interval& interval : timeline.host) {
      Enter(interval);
      Totals& totals = totals_[interval.name];
      totals.count += 1;
      totals.total += static_cast<double>(interval.length());
      totals.activity = interval.activity;
      if (!timeline.allocations.empty()) totals.bytes += allocated.During(interval);
      const size_t step = FirstStepAfter(interval.start);
      if (step < steps_.size() && steps_[step].start <= interval.start) ++by_step_[step].events;
    }
    while (!open_.empty()) Leave();
  }

  const std::vector<Totals>& totals() const { return totals_; }
  std::vector<HostStep> TakeSteps() { return std::move(by_step_); }

 private:
  size_t FirstStepAfter(Nanos time) const {
    return static_cast<size_t>(std::ranges::upper_bound(steps_, time, {}, &Period::end) -
                               steps_.begin());
  }

  void Enter(const Interval& interval) {
    const bool same_stack = !open_.empty() && StackOf(*open_.back()) == StackOf(interval);
    while (!open_.empty() && (!same_stack || open_.back()->end <= interval.start)) Leave();
    if (!open_.empty()) RunUntil(interval.start);
    reached_ = interval.start;
    open_.push_back(&interval);
    if (interval.input == InputRole::kProduces) stages_.push_back(interval.name);
  }

  void Leave() {
    RunUntil(open_.back()->end);
    if (open_.back()->input == InputRole::kProduces) stages_.pop_back();
    open_.pop_back();
  }

  // The innermost interval has the thread to itself until then.
  void RunUntil(Nanos time) {
    if (time <= reached_) return;
    const Interval& running = *open_.back();
    totals_[running.name].self += static_cast<double>(time - reached_);
    for (size_t i = FirstStepAfter(reached_); i < steps_.size() && steps_[i].start < time; ++i) {
      const Period part{std::max(reached_, steps_[i].start), std::min(time, steps_[i].end)};
      if (running.activity != Activity::kPython) {
        by_step_[i].operations[running.name] += static_cast<double>(part.length());
      }
      if (const Nanos waited = feeds_input_[running.track] ? waits_.Within(part) : 0; waited > 0) {
        by_step_[i].input[stages_.empty() ? running.name : stages_.back()] +=
            static_cast<double>(waited);
      }
    }
    reached_ = time;
  }

  const std::vector<Period>& steps_;
  const TimeSet& waits_;
  std::vector<bool> feeds_input_;  // By thread.
  std::vector<Totals> totals_;     // By name.
  std::vector<HostStep> by_step_;
  std::vector<const Interval*> open_;
  std::vector<uint32_t> stages_;  // Of the input pipeline, which users know better than its parts.
  Nanos reached_ = 0;
};

// Of "dense_1/MatMul:MatMul", where "aten::mm" and "Iterator::Map" have none.
size_t FindTypeColon(std::string_view name) {
  const size_t colon = name.find(':');
  const bool typed = colon != std::string_view::npos && colon > 0 && colon + 1 < name.size() &&
                     name.find_first_of(": ", colon + 1) == std::string_view::npos &&
                     (IsUpper(name[colon + 1]) || name[colon + 1] == '_');
  return typed ? colon : std::string_view::npos;
}

void AddOperationViews(CostTables& costs) {
  for (const Cost& operation : costs[CostTable::kOps]) {
    const size_t colon = FindTypeColon(operation.name);
    if (colon == std::string_view::npos) continue;
    Cost node = operation;
    node.name.resize(colon);
    AddGraphNode(node, std::string_view(operation.name).substr(colon + 1), costs);
  }
  if (costs[CostTable::kOpTypes].empty()) costs[CostTable::kOpTypes] = costs[CostTable::kOps];
}

}  // namespace

void AddDeviceNode(Cost node, std::string_view type, CostTables& costs) {
  const std::string mark = "device: ";
  node.name.insert(0, mark);
  AddGraphNode(node, mark + std::string(type), costs);
}

void AddGraphNode(const Cost& node, std::string_view type, CostTables& costs) {
  constexpr size_t kDeepestScope = 16;
  costs[CostTable::kOpTypes].emplace_back(node).name = type;
  costs[CostTable::kScopes].push_back(node);
  size_t slash = node.name.find('/', 1);
  for (size_t depth = 0; depth < kDeepestScope && slash != std::string::npos; ++depth) {
    Cost& scope = costs[CostTable::kScopes].emplace_back(node);
    scope.name.resize(slash);
    scope.self_us = 0;
    slash = node.name.find('/', slash + 1);
  }
}

std::vector<HostStep> AnalyseHost(Timeline& timeline, const std::vector<Period>& steps,
                                  const TimeSet& waits, CostTables& costs) {
  std::sort(timeline.host.begin(), timeline.host.end(), [](const Interval& a, const Interval& b) {
    // Names are numbered as they come, and of two equal intervals the outer is written first.
    return std::tuple(StackOf(a), a.start, b.end, a.name) <
           std::tuple(StackOf(b), b.start, a.end, b.name);
  });
  Sweep sweep(timeline, steps, waits);
  for (uint32_t name = 0; name < timeline.names.size(); ++name) {
    const Sweep::Totals& totals = sweep.totals()[name];
    if (totals.count == 0) continue;
    Cost cost{timeline.names[name], totals.count, totals.total / 1000, totals.self / 1000};
    if (!timeline.allocations.empty()) cost.bytes = totals.bytes;
    if (timeline.float_ops.contains(name)) cost.float_ops = timeline.float_ops[name];
    const bool is_module = cost.name.starts_with("nn.Module: ");
    if (totals.activity == Activity::kLabel || is_module) {
      costs[CostTable::kScopes].push_back(std::move(cost));
    } else if (totals.activity == Activity::kPython) {
      costs[CostTable::kPython].push_back(std::move(cost));
    } else if (totals.activity == Activity::kOperation) {
      costs[CostTable::kOps].push_back(std::move(cost));
    }
  }
  AddOperationViews(costs);
  return sweep.TakeSteps();
}

}  // namespace trainrules::profiles
