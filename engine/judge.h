#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/rule_group.h"

namespace trainrules {

struct Judgement {
  RunOutcome run;
  std::vector<Alert> alerts;       // In the order in which they fired.
  std::vector<RuleOutcome> rules;  // One for each rule, in order.
  std::vector<std::string> notes;
  uint64_t late_points = 0;
  std::vector<Comparison> comparisons;
};

// Judges one run. The result depends on the samples and their order, not on how they are split
// into calls. `rules`, and the series that samples point to, must outlive it.
class Judge {
 public:
  Judge(const std::vector<Rule>& rules, std::string run);

  // Before the first sample. `tracer` must outlive the judge.
  void TraceTo(Tracer& tracer) { group_.TraceTo(tracer); }
  // Lets the rules work side by side on large batches. It changes no result.
  void SpreadWith(ParallelFor parallel_for) { group_.SpreadWith(std::move(parallel_for)); }
  void Feed(std::span<const Sample> samples) { group_.Feed(samples); }
  // Call once, when no more samples will come.
  Judgement Finish();

  // While samples still come. Points that wait for their peers have not been judged.
  Judgement SoFar() const;
  std::vector<Finding> Findings() const;
  // Rises whenever a series begins or ceases to offend.
  uint64_t transitions() const { return group_.transitions(); }
  const Router& router() const { return group_.router(); }

 private:
  const std::vector<Rule>& rules_;
  std::string run_;
  RuleGroup group_;
};

// Adds to what readers must work out for the series. If no rule reads it, that is nothing.
void DeclareNeeds(const std::vector<Rule>& rules, Series& series);

}  // namespace trainrules
