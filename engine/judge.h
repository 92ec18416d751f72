#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "engine/alerts/alert_book.h"
#include "engine/alerts/context_log.h"
#include "engine/eval/router.h"
#include "engine/rule.h"
#include "model/report.h"

namespace trainrules {

struct Judgement {
  RunOutcome run;
  std::vector<Alert> alerts;       // In the order in which they fired.
  std::vector<RuleOutcome> rules;  // One for each rule, in order.
  std::vector<std::string> notes;
};

// Judges one run. The result depends on the samples and their order, not on how they are split
// into calls. `rules`, and the series that samples point to, must outlive it.
class Judge {
 public:
  Judge(const std::vector<Rule>& rules, std::string run);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;

  void Feed(std::span<const Sample> samples);
  // Call once, when no more samples will come.
  Judgement Finish();

 private:
  struct RuleState {
    RuleState(const Rule& rule, const std::string& run);

    const Rule& rule;
    std::vector<Transition> transitions;
    std::deque<Trigger> triggers;
    AlertBook book;
    uint64_t series = 0;
  };

  void Bind(const Series& series, uint64_t sequence, std::vector<Destination>& destinations);
  void Advance(bool at_end);
  RuleOutcome OutcomeOf(const RuleState& state) const;

  std::string run_;
  std::deque<RuleState> rules_;
  ContextLog context_;
  Router router_;
};

// Sets what readers must work out for the series. If no rule reads it, that is nothing.
void DeclareNeeds(const std::vector<Rule>& rules, Series& series);

}  // namespace trainrules
