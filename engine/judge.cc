#include "engine/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/alerts/causes.h"
#include "engine/no_data.h"
#include "model/format.h"

namespace trainrules {

Judge::RuleState::RuleState(const Rule& rule, const std::string& run)
    : rule(rule), book(run, rule.spec.name) {
  for (const Case& one : rule.cases) triggers.emplace_back(one, transitions);
}

Judge::Judge(const std::vector<Rule>& rules, std::string run)
    : run_(std::move(run)),
      router_(
          [this](const Series& series, uint64_t sequence, std::vector<Destination>& destinations) {
            Bind(series, sequence, destinations);
          }) {
  for (const Rule& rule : rules) rules_.emplace_back(rule, run_);
}

void Judge::Bind(const Series& series, uint64_t sequence, std::vector<Destination>& destinations) {
  context_.Offer(series, destinations);
  for (RuleState& state : rules_) {
    bool selected = false;
    for (Trigger& trigger : state.triggers) {
      const size_t members = trigger.evaluation().member_count();
      trigger.evaluation().Offer(series, sequence, destinations);
      selected = selected || trigger.evaluation().member_count() > members;
    }
    state.series += selected ? 1 : 0;
  }
}

void Judge::Feed(std::span<const Sample> samples) {
  for (size_t done = 0; done < samples.size(); done += Router::kSliceSamples) {
    router_.Route(samples.subspan(done, std::min(Router::kSliceSamples, samples.size() - done)));
    Advance(/*at_end=*/false);
  }
}

void Judge::Advance(bool at_end) {
  for (RuleState& state : rules_) {
    for (Trigger& trigger : state.triggers) trigger.evaluation().Advance(at_end);
    std::stable_sort(
        state.transitions.begin(), state.transitions.end(),
        [](const Transition& a, const Transition& b) { return a.row.decided < b.row.decided; });
    for (Transition& transition : state.transitions) state.book.Apply(std::move(transition));
    state.transitions.clear();
  }
  context_.Advance([this](std::vector<uint64_t>& needed) {
    for (const RuleState& state : rules_) {
      for (const Trigger& trigger : state.triggers) trigger.evaluation().ListHeld(needed);
      for (const AlertBook::Entry& entry : state.book.entries()) needed.push_back(entry.sequence);
    }
  });
}

RuleOutcome Judge::OutcomeOf(const RuleState& state) const {
  const RuleSpec& spec = state.rule.spec;
  RuleOutcome outcome{
      .name = spec.name, .required = spec.required, .needs = spec.needs, .series = state.series};
  std::vector<Coverage> coverage;
  for (const Trigger& trigger : state.triggers) {
    coverage.push_back(trigger.coverage());
    outcome.evaluations += coverage.back().evaluations;
  }
  if (!state.book.entries().empty()) {
    outcome.status = RuleOutcome::Status::kFired;
  } else if (std::ranges::any_of(coverage, &Coverage::decided)) {
    outcome.status = RuleOutcome::Status::kPassed;
  } else {
    outcome.applies = !std::ranges::all_of(coverage, &Coverage::switched_off_by);
    outcome.why = WhyNoData(state.rule, coverage, router_.series());
  }
  return outcome;
}

Judgement Judge::Finish() {
  Advance(/*at_end=*/true);
  Judgement result{{run_, router_.series().size(), router_.sample_count(), router_.HighestStep()}};
  std::vector<std::pair<const AlertBook::Entry*, const RuleSpec*>> entries;
  for (const RuleState& state : rules_) {
    result.rules.push_back(OutcomeOf(state));
    result.run.judged =
        result.run.judged || result.rules.back().status != RuleOutcome::Status::kNoData;
    for (const AlertBook::Entry& entry : state.book.entries())
      entries.emplace_back(&entry, &state.rule.spec);

    uint64_t late = 0;
    for (const Trigger& trigger : state.triggers) late += trigger.evaluation().late_rows();
    if (late > 0) {
      result.notes.push_back(fmt::format(
          "{}: {} came after the other series of their step, and could not be compared with them",
          state.rule.spec.name, FormatCount(late, "point")));
    }
    if (state.book.entries().size() >= AlertBook::kMostAlerts) {
      result.notes.push_back(fmt::format("{}: after {}, the last one stands for all later ones",
                                         state.rule.spec.name,
                                         FormatCount(AlertBook::kMostAlerts, "alert")));
    }
  }
  std::stable_sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
    return a.first->sequence < b.first->sequence;
  });
  result.alerts.reserve(entries.size());
  std::vector<RaisedAlert> raised;
  for (const auto& [entry, rule] : entries) {
    Alert& alert = result.alerts.emplace_back(entry->alert);
    alert.context.readings = context_.ReadingsFor(alert, entry->sequence);
    raised.push_back({&alert, rule, entry->restarts});
  }
  LinkCauses(raised);
  return result;
}

void DeclareNeeds(const std::vector<Rule>& rules, Series& series) {
  for (const Rule& rule : rules) {
    for (const Case& one : rule.cases) one.query.DeclareNeeds(series);
  }
}

}  // namespace trainrules
