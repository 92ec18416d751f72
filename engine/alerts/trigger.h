#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/alerts/blame_log.h"
#include "engine/eval/evaluation.h"
#include "model/report.h"

namespace trainrules {

class Ending;
class Tracer;

// One series began or ceased to offend against one case of a rule.
struct Transition {
  enum class Kind : uint8_t { kFired, kResolved, kRestarted };

  Kind kind = Kind::kFired;
  const Case* source = nullptr;
  Row row;  // Its tensor is no longer valid.
  // For kFired:
  Stretch onset;
  std::string message;
  std::string advice;
  AlertContext context;
  std::vector<double> node_values;  // For FindThreshold, which only a new alert is worth.
};

// How far a case could be judged.
struct Coverage {
  uint64_t evaluations = 0;
  bool decided = false;  // It fired, or its condition was false at some point.
  bool held = false;     // Its condition was true at some point.
  bool warming_up = false;
  const Series* switched_off_by = nullptr;
  uint64_t most_points = 0;
  // Of what the condition reads of each point, what was ever known and what never was.
  std::vector<std::string> known_inputs;
  std::vector<std::string> unknown_inputs;
};

// Judges one case of a rule on one run. Each series goes from quiet to pending to firing and back.
class Trigger {
 public:
  Trigger(const Case& source, std::vector<Transition>& transitions);
  Trigger(const Trigger&) = delete;
  Trigger& operator=(const Trigger&) = delete;
  ~Trigger();

  // Before the first row. Both must outlive it.
  void TraceTo(Tracer& tracer, std::string_view rule);

  Evaluation& evaluation() { return evaluation_; }
  const Evaluation& evaluation() const { return evaluation_; }
  BlameLog& blame() { return blame_; }
  // For a case that is judged at the end: call once, after the last rows. `all_series` are the
  // run's.
  void Finish(const std::vector<const Series*>& all_series, uint64_t last_sequence);
  const std::vector<Comparison>& comparisons() const { return comparisons_; }
  Coverage coverage() const;
  // The sequence of the last row at which a member that has fired met the condition.
  uint64_t LastOffence(uint32_t member) const;

 private:
  struct State;

  void OnBlock(std::span<const Row> rows, Machine& machine);
  void AwaitEnd(std::span<const Row> rows, Machine& machine);
  void TraceBlock(std::span<const Row> rows, const double* show);
  void Rewind(State& state, const Row& row);
  void Fire(State& state, const Row& row, const std::function<double(NodeId)>& value_of);
  void NoteKnownInputs(size_t rows, Machine& machine);

  const Case& case_;
  std::vector<Transition>& transitions_;
  BlameLog blame_;
  Evaluation evaluation_;
  std::vector<State> states_;  // By member.
  Coverage coverage_;
  std::vector<std::pair<NodeId, bool>> inputs_;  // With whether each was ever known.
  std::unique_ptr<Ending> ending_;               // Null unless the case is judged at the end.
  std::vector<Comparison> comparisons_;
  std::vector<NodeId> leaves_;  // What the condition and `show` read that is not elementwise.
  Tracer* tracer_ = nullptr;
  std::string_view rule_;
};

}  // namespace trainrules
