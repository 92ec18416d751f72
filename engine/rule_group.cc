#include "engine/rule_group.h"

#include <algorithm>

#include "engine/no_data.h"

namespace trainrules {

RuleGroup::RuleState::RuleState(const Rule& rule, const std::string& run)
    : rule(rule), book(run, rule.spec.name) {
  for (const Case& one : rule.cases) triggers.emplace_back(one, transitions);
}

RuleGroup::RuleGroup(std::string run)
    : run_(std::move(run)),
      router_(
          [this](const Series& series, uint64_t sequence, std::vector<Destination>& destinations) {
            Bind(series, sequence, destinations);
          }) {}

void RuleGroup::Bind(const Series& series, uint64_t sequence,
                     std::vector<Destination>& destinations) {
  context_.Offer(series, destinations);
  for (RuleState& state : rules_) {
    bool selected = false;
    for (Trigger& trigger : state.triggers) {
      const size_t members = trigger.evaluation().member_count();
      trigger.evaluation().Offer(series, sequence, destinations);
      trigger.blame().Offer(series, destinations);
      selected = selected || trigger.evaluation().member_count() > members;
    }
    state.series += selected ? 1 : 0;
  }
}

void RuleGroup::TraceTo(Tracer& tracer) {
  is_traced_ = true;
  for (RuleState& state : rules_) {
    for (Trigger& trigger : state.triggers) trigger.TraceTo(tracer, state.rule.spec.name);
  }
}

void RuleGroup::Feed(std::span<const Sample> samples) {
  // With fewer, waking a thread takes longer than the work that it would be given.
  constexpr size_t kFewestToSpread = 4096;
  constexpr size_t kMostToSpread = 16384;
  while (!samples.empty()) {
    const bool spreads = parallel_for_ && !is_traced_ && samples.size() >= kFewestToSpread;
    const size_t count = std::min(spreads ? kMostToSpread : Router::kSliceSamples, samples.size());
    router_.Route(samples.first(count));
    samples = samples.subspan(count);
    if (spreads) {
      AdvanceSideBySide();
    } else {
      Advance(/*at_end=*/false);
    }
  }
}

void RuleGroup::Advance(bool at_end) {
  for (RuleState& state : rules_) AdvanceRule(state, at_end);
  AdvanceContext();
}

void RuleGroup::AdvanceSideBySide() {
  // The busiest go first, so that the threads end together.
  std::vector<std::pair<size_t, RuleState*>> order;
  for (RuleState& state : rules_) {
    size_t rows = 0;
    for (const Trigger& trigger : state.triggers) rows += trigger.evaluation().arrived_rows();
    order.emplace_back(rows, &state);
  }
  std::ranges::sort(order, std::greater<>());
  parallel_for_(order.size(), [&](size_t i) { AdvanceRule(*order[i].second, /*at_end=*/false); });
  AdvanceContext();
}

void RuleGroup::AdvanceRule(RuleState& state, bool at_end) const {
  for (Trigger& trigger : state.triggers) {
    trigger.evaluation().Advance(at_end);
    if (at_end) trigger.Finish(router_.series(), router_.sample_count());
    trigger.blame().Forget(trigger.evaluation());
  }
  if (state.transitions.empty()) return;
  state.transition_count += state.transitions.size();
  std::stable_sort(
      state.transitions.begin(), state.transitions.end(),
      [](const Transition& a, const Transition& b) { return a.row.decided < b.row.decided; });
  for (Transition& transition : state.transitions) state.book.Apply(std::move(transition));
  state.transitions.clear();
}

uint64_t RuleGroup::transitions() const {
  uint64_t count = 0;
  for (const RuleState& state : rules_) count += state.transition_count;
  return count;
}

void RuleGroup::AdvanceContext() {
  context_.Advance([this](std::vector<uint64_t>& needed) {
    for (const RuleState& state : rules_) {
      for (const Trigger& trigger : state.triggers) trigger.evaluation().ListHeld(needed);
      for (const AlertBook::Entry& entry : state.book.entries()) needed.push_back(entry.sequence);
    }
  });
}

RuleOutcome RuleGroup::OutcomeOf(size_t rule) const {
  const RuleState& state = rules_[rule];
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

uint64_t RuleGroup::LateRowsOf(size_t rule) const {
  uint64_t late = 0;
  for (const Trigger& trigger : rules_[rule].triggers) late += trigger.evaluation().late_rows();
  return late;
}

std::vector<Comparison> RuleGroup::ComparisonsOf(size_t rule) const {
  std::vector<Comparison> comparisons;
  for (const Trigger& trigger : rules_[rule].triggers) {
    for (const Comparison& comparison : trigger.comparisons()) {
      comparisons.push_back(comparison);
      comparisons.back().run = run_;
      comparisons.back().rule = rules_[rule].rule.spec.name;
    }
  }
  return comparisons;
}

std::vector<Finding> RuleGroup::FindingsOf(size_t rule) const {
  const RuleState& state = rules_[rule];
  std::vector<Finding> findings;
  for (const AlertBook::Entry& entry : state.book.entries()) {
    Alert& alert = findings
                       .emplace_back(Finding{entry.alert, &state.rule, entry.sequence, 0,
                                             entry.restarts, entry.episode})
                       .alert;
    alert.context.readings = context_.ReadingsFor(alert, entry.sequence);
  }
  for (const auto& [key, offender] : state.book.offenders()) {
    Finding& finding = findings[offender.entry];
    const Trigger& trigger =
        state.triggers[static_cast<size_t>(key.first - state.rule.cases.data())];
    if (finding.alert.resolved) continue;
    finding.last_offence = std::max(finding.last_offence, trigger.LastOffence(offender.member));
  }
  return findings;
}

}  // namespace trainrules
