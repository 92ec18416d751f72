#include "engine/alerts/trigger.h"

#include <algorithm>
#include <boost/circular_buffer.hpp>
#include <utility>

#include "engine/alerts/ending.h"
#include "model/tracer.h"

namespace trainrules {
namespace {

constexpr size_t kHistoryPoints = 24;

bool AllCovered(const std::vector<Span>& spans, const Stretch& stretch, const Sample& now) {
  return std::ranges::all_of(spans,
                             [&](const Span& span) { return span.IsCoveredBy(stretch, now); });
}

std::vector<NodeId> OutputsOf(const Case& source) {
  std::vector<NodeId> outputs = {source.when, source.until, source.onset, source.show};
  if (source.worst != kNoNode) outputs.push_back(source.worst);
  std::ranges::copy(source.message.Inputs(), std::back_inserter(outputs));
  std::ranges::copy(source.advice.Inputs(), std::back_inserter(outputs));
  return outputs;
}

// The name under which a rule reads a node, or "" if it is computed.
std::string InputName(const Query& query, NodeId id) {
  const Node& node = query.program[id];
  if (node.op == Op::kValue) return "value";
  if (node.op == Op::kOverItems)
    return node.scope == Scope::kElements ? "elements or buckets" : "elements";
  if (node.op == Op::kStatistic) return std::string(NameOf(static_cast<Statistic>(node.index)));
  return node.op == Op::kJoined ? query.joins[static_cast<size_t>(node.index)].name.text : "";
}

}  // namespace

struct Trigger::State {
  Stretch age;
  Stretch holding;  // Of the condition being true.
  Stretch clear;    // Of its being false while firing.
  Stretch onset;
  int64_t last_good_step = kNoStep;
  uint64_t last_offence = 0;  // A sequence.
  bool firing = false;
  bool was_offered = false;  // To the tracer.
  Trace* trace = nullptr;
  boost::circular_buffer<Point> history{kHistoryPoints};
};

Trigger::Trigger(const Case& source, std::vector<Transition>& transitions)
    : case_(source),
      transitions_(transitions),
      blame_(source.blame),
      evaluation_(source.query, OutputsOf(source),
                  [this](std::span<const Row> rows, Machine& machine) { OnBlock(rows, machine); }) {
  for (const NodeId id : source.query.program.Closure({source.when})) {
    if (!InputName(source.query, id).empty()) inputs_.emplace_back(id, false);
  }
  const Program& program = source.query.program;
  for (const NodeId id : program.Closure({source.when, source.show})) {
    if (program.ItemScopes(id) == 0 && !IsElementwise(program[id].op)) leaves_.push_back(id);
  }
  if (source.is_at_end) ending_ = std::make_unique<Ending>(source, OutputsOf(source));
}

Trigger::~Trigger() = default;

void Trigger::TraceTo(Tracer& tracer, std::string_view rule) {
  tracer_ = &tracer;
  rule_ = rule;
}

void Trigger::OnBlock(std::span<const Row> rows, Machine& machine) {
  states_.resize(evaluation_.member_count());
  coverage_.evaluations += rows.size();
  if (!coverage_.decided) NoteKnownInputs(rows.size(), machine);
  if (ending_) return AwaitEnd(rows, machine);
  const double* when = machine.Column(case_.when);
  const double* onset = machine.Column(case_.onset);
  const double* show = machine.Column(case_.show);

  for (size_t i = 0; i < rows.size(); ++i) {
    const Sample& sample = rows[i].sample;
    State& state = states_[rows[i].member];
    if (rows[i].rewinds) Rewind(state, rows[i]);
    state.age.Extend(sample);
    state.history.push_back({sample.step, sample.time, show[i]});
    // Unknown changes nothing: it neither starts nor ends anything.
    if (onset[i] == 0) {
      state.onset.points = 0;
      state.last_good_step = sample.step;
    } else if (onset[i] == 1) {
      state.onset.Extend(sample);
    }
    if (!case_.after.empty() && !AllCovered(case_.after, state.age, sample)) {
      coverage_.warming_up = true;
    } else if (when[i] == 0) {
      coverage_.decided = true;
      state.holding.points = 0;
      if (!state.firing) continue;
      if (machine.Column(case_.until)[i] != 1) {
        state.clear.points = 0;
        continue;
      }
      state.clear.Extend(sample);
      state.firing = !AllCovered(case_.resolve_after, state.clear, sample);
      if (!state.firing) transitions_.push_back({Transition::Kind::kResolved, &case_, rows[i]});
    } else if (when[i] == 1) {
      coverage_.held = true;
      state.clear.points = 0;
      state.holding.Extend(sample);
      state.last_offence = rows[i].sequence;
      if (!state.firing && AllCovered(case_.hold, state.holding, sample)) {
        Fire(state, rows[i], [&](NodeId node) { return machine.Column(node)[i]; });
      }
    }
  }
  if (tracer_ != nullptr) TraceBlock(rows, show);
}

void Trigger::AwaitEnd(std::span<const Row> rows, Machine& machine) {
  ending_->Take(rows, machine);
  const double* show = machine.Column(case_.show);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Sample& sample = rows[i].sample;
    State& state = states_[rows[i].member];
    if (rows[i].rewinds) Rewind(state, rows[i]);
    state.age.Extend(sample);
    state.history.push_back({sample.step, sample.time, show[i]});
  }
  if (tracer_ != nullptr) TraceBlock(rows, show);
}

void Trigger::Finish(const std::vector<const Series*>& all_series, uint64_t last_sequence) {
  if (!ending_) return;
  std::vector<Ending::Result> results = ending_->Finish(evaluation_, all_series);
  if (case_.worst != kNoNode) {
    std::ranges::stable_sort(results, std::greater<>(), [&](const Ending::Result& result) {
      return std::isnan(result.values[case_.worst]) ? -kInfinity : result.values[case_.worst];
    });
  }
  for (Ending::Result& result : results) {
    const double when = result.values[case_.when];
    coverage_.decided = coverage_.decided || when == 0;
    Row& row = result.row;
    Stretch stretch{1, row.sample.step, row.sample.time};
    for (Comparison& comparison : result.comparisons) {
      comparison.offends = when == 1;
      if (comparison.first_step < stretch.step) stretch = {1, comparison.first_step};
      comparisons_.push_back(std::move(comparison));
    }
    if (when != 1) continue;
    if (result.is_missing) {
      row.member = static_cast<uint32_t>(states_.size());
      states_.emplace_back();
    }
    row.sequence = row.decided = last_sequence;
    states_[row.member].holding = stretch;
    Fire(states_[row.member], row, [&](NodeId node) { return result.values[node]; });
  }
}

void Trigger::TraceBlock(std::span<const Row> rows, const double* show) {
  for (size_t i = 0; i < rows.size(); ++i) {
    State& state = states_[rows[i].member];
    if (!std::exchange(state.was_offered, true) && state.trace == nullptr) {
      state.trace = tracer_->Open(rule_, case_.show_text, *rows[i].sample.series, false);
    }
    if (state.trace != nullptr) state.trace->Add(rows[i].sample, show[i]);
  }
}

void Trigger::Rewind(State& state, const Row& row) {
  const int64_t step = row.sample.step;
  if (state.firing) transitions_.push_back({Transition::Kind::kRestarted, &case_, row});
  while (!state.history.empty() && state.history.back().step >= step) state.history.pop_back();
  if (state.age.step >= step) state.age = {};
  if (state.last_good_step >= step) state.last_good_step = kNoStep;
  state.holding = state.clear = state.onset = {};
  state.firing = false;
}

void Trigger::Fire(State& state, const Row& row, const std::function<double(NodeId)>& value_of) {
  state.firing = true;
  coverage_.decided = true;
  const Program& program = case_.query.program;
  transitions_.push_back(
      {Transition::Kind::kFired,
       &case_,
       row,
       state.onset.points > 0 ? state.onset : state.holding,
       case_.message.Render(program, row.sample, value_of) + blame_.Describe(row),
       case_.advice.Render(program, row.sample, value_of),
       {state.last_good_step, case_.show_text, {state.history.begin(), state.history.end()}}});
  if (const Tensor* tensor = row.sample.tensor)
    transitions_.back().context.origin = tensor->provenance;
  std::vector<double>& values = transitions_.back().node_values;
  values.resize(program.size());
  for (const NodeId id : leaves_) values[id] = value_of(id);
  if (tracer_ != nullptr && state.trace == nullptr) {
    state.trace = tracer_->Open(rule_, case_.show_text, *row.sample.series, /*has_fired=*/true);
  }
}

void Trigger::NoteKnownInputs(size_t rows, Machine& machine) {
  for (auto& [id, known] : inputs_) {
    known = known || std::ranges::any_of(std::span(machine.Column(id), rows), IsKnown);
  }
}

uint64_t Trigger::LastOffence(uint32_t member) const { return states_[member].last_offence; }

Coverage Trigger::coverage() const {
  Coverage coverage = coverage_;
  coverage.switched_off_by = evaluation_.switched_off_by();
  for (const State& state : states_) {
    coverage.most_points = std::max(coverage.most_points, state.age.points);
  }
  for (const auto& [id, known] : inputs_) {
    (known ? coverage.known_inputs : coverage.unknown_inputs).push_back(InputName(case_.query, id));
  }
  // One series can be read in several ways.
  std::erase_if(coverage.unknown_inputs, [&](const std::string& name) {
    return std::ranges::count(coverage.known_inputs, name) > 0;
  });
  return coverage;
}

}  // namespace trainrules
