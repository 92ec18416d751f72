#include "engine/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/alerts/causes.h"
#include "model/format.h"

namespace trainrules {

Judge::Judge(const std::vector<Rule>& rules, std::string run, Threads threads)
    : rules_(rules), run_(std::move(run)), threads_(std::move(threads)) {
  // More groups than threads even out their loads, but each looks at every sample.
  constexpr size_t kMostGroups = 6;
  const size_t count = threads_.count == 1 ? 1 : std::min(2 * threads_.count, kMostGroups);
  for (size_t i = 0; i < count; ++i) groups_.emplace_back(run_);
  for (size_t i = 0; i < rules.size(); ++i) groups_[i % count].AddRule(rules[i]);
}

void Judge::Feed(std::span<const Sample> samples) {
  constexpr size_t kWorthSharing = 1000;
  if (groups_.size() > 1 && samples.size() >= kWorthSharing) {
    threads_.for_each(groups_.size(), [&](size_t group) { groups_[group].Feed(samples); });
    return;
  }
  for (RuleGroup& group : groups_) group.Feed(samples);
}

std::vector<Finding> Judge::Findings() const {
  std::vector<Finding> findings;
  for (size_t i = 0; i < rules_.size(); ++i) {
    std::ranges::move(GroupOf(i).FindingsOf(i / groups_.size()), std::back_inserter(findings));
  }
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.sequence < b.sequence; });
  LinkCauses(findings);
  return findings;
}

uint64_t Judge::transitions() const {
  uint64_t count = 0;
  for (const RuleGroup& group : groups_) count += group.transitions();
  return count;
}

Judgement Judge::SoFar() const {
  Judgement result{
      {run_, router().series().size(), router().sample_count(), router().HighestStep()}};
  for (Finding& finding : Findings()) result.alerts.push_back(std::move(finding.alert));
  for (size_t i = 0; i < rules_.size(); ++i) {
    const RuleOutcome& outcome =
        result.rules.emplace_back(GroupOf(i).OutcomeOf(i / groups_.size()));
    result.run.judged = result.run.judged || outcome.status != RuleOutcome::Status::kNoData;
    if (const uint64_t late = GroupOf(i).LateRowsOf(i / groups_.size()); late > 0) {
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
  for (RuleGroup& group : groups_) group.Advance(/*at_end=*/true);
  return SoFar();
}

void DeclareNeeds(const std::vector<Rule>& rules, Series& series) {
  for (const Rule& rule : rules) {
    for (const Case& one : rule.cases) one.query.DeclareNeeds(series);
  }
}

}  // namespace trainrules
