#include "engine/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/alerts/causes.h"
#include "model/format.h"

namespace trainrules {

Judge::Judge(const std::vector<Rule>& rules, std::string run)
    : rules_(rules), run_(std::move(run)), group_(run_) {
  for (const Rule& rule : rules) group_.AddRule(rule);
}

std::vector<Finding> Judge::Findings() const {
  std::vector<Finding> findings;
  for (size_t i = 0; i < rules_.size(); ++i) {
    std::ranges::move(group_.FindingsOf(i), std::back_inserter(findings));
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.sequence < b.sequence; });
  LinkCauses(findings);
  return findings;
}

Judgement Judge::SoFar() const {
  Judgement result{
      {run_, router().series().size(), router().sample_count(), router().HighestStep()}};
  for (Finding& finding : Findings()) result.alerts.push_back(std::move(finding.alert));
  for (size_t i = 0; i < rules_.size(); ++i) {
    const RuleOutcome& outcome = result.rules.emplace_back(group_.OutcomeOf(i));
    result.run.judged = result.run.judged || outcome.status != RuleOutcome::Status::kNoData;
    std::ranges::move(group_.ComparisonsOf(i), std::back_inserter(result.comparisons));
    if (const uint64_t late = group_.LateRowsOf(i); late > 0) {
      result.late_points += late;
      result.notes.push_back(fmt::format(
          "{}: {} came after the other series of their step, and could not be compared with them",
          outcome.name, FormatCount(late, "point")));
    }
    if (std::ranges::count(result.alerts, outcome.name, &Alert::rule) >=
        static_cast<ptrdiff_t>(AlertBook::kMostAlerts)) {
      result.notes.push_back(fmt::format("{}: after {}, the last one stands for all later ones",
                                         outcome.name,
                                         FormatCount(AlertBook::kMostAlerts, "alert")));
    }
  }
  return result;
}

Judgement Judge::Finish() {
  group_.Advance(/*at_end=*/true);
  return SoFar();
}

void DeclareNeeds(const std::vector<Rule>& rules, Series& series) {
  for (const Rule& rule : rules) {
    for (const Case& one : rule.cases) one.query.DeclareNeeds(series);
  }
}

}  // namespace trainrules
