#pragma once

#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/alerts/alert_book.h"
#include "engine/alerts/context_log.h"
#include "engine/eval/router.h"
#include "model/report.h"

namespace trainrules {

// An alert, and its place among the samples of its run.
struct Finding {
  Alert alert;
  const Rule* rule = nullptr;
  uint64_t sequence = 0;      // Of the sample at which it fired.
  uint64_t last_offence = 0;  // Of the last at which its condition held; 0 once it is over.
  uint32_t restarts = 0;
  uint64_t episode = 0;
};

// Calls body(0) ... body(count - 1), on any threads, and returns when all have.
using ParallelFor = std::function<void(size_t count, const std::function<void(size_t)>& body)>;

// The rules at work on one run: it routes samples to them, and keeps what each has found.
class RuleGroup {
 public:
  explicit RuleGroup(std::string run);
  RuleGroup(const RuleGroup&) = delete;
  RuleGroup& operator=(const RuleGroup&) = delete;

  // Before the first sample. Rules are numbered in the order in which they are added.
  void AddRule(const Rule& rule) { rules_.emplace_back(rule, run_); }
  // After the rules are added, and before the first sample. `tracer` must outlive the group.
  void TraceTo(Tracer& tracer);
  void SpreadWith(ParallelFor parallel_for) { parallel_for_ = std::move(parallel_for); }
  void Feed(std::span<const Sample> samples);
  // With `at_end`, nothing waits any longer.
  void Advance(bool at_end);

  const Router& router() const { return router_; }
  // Rises whenever a series begins or ceases to offend.
  uint64_t transitions() const;
  RuleOutcome OutcomeOf(size_t rule) const;
  uint64_t LateRowsOf(size_t rule) const;
  std::vector<Finding> FindingsOf(size_t rule) const;
  // Empty until the end.
  std::vector<Comparison> ComparisonsOf(size_t rule) const;

 private:
  struct RuleState {
    RuleState(const Rule& rule, const std::string& run);

    const Rule& rule;
    std::vector<Transition> transitions;
    std::deque<Trigger> triggers;
    AlertBook book;
    uint64_t series = 0;
    uint64_t transition_count = 0;
  };

  void Bind(const Series& series, uint64_t sequence, std::vector<Destination>& destinations);
  // Changes only `state`.
  void AdvanceRule(RuleState& state, bool at_end) const;
  void AdvanceSideBySide();
  void AdvanceContext();

  std::string run_;
  std::deque<RuleState> rules_;
  ContextLog context_;
  Router router_;
  ParallelFor parallel_for_;
  bool is_traced_ = false;  // All rules then write to one tracer, and must take turns.
};

}  // namespace trainrules
