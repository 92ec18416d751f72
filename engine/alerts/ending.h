#pragma once

#include <optional>
#include <vector>

#include "engine/baseline/recorder.h"
#include "engine/eval/evaluation.h"
#include "model/report.h"

namespace trainrules {

// Evaluates a case of a rule once for each series, when the run has ended. Until then it keeps
// what each series' latest point gave, and the curves that the case compares with the baseline.
class Ending {
 public:
  struct Result {
    Row row;                     // The series' last. One that is missing has no step or value.
    bool is_missing = false;     // Only the baseline has the series, so the row has no member.
    std::vector<double> values;  // By node, for the outputs.
    std::vector<Comparison> comparisons;
  };

  Ending(const Case& source, const std::vector<NodeId>& outputs);

  void Take(std::span<const Row> rows, Machine& machine);
  // `all_series` are the run's. The rows stay valid as long as this does.
  std::vector<Result> Finish(const Evaluation& evaluation,
                             const std::vector<const Series*>& all_series) const;

 private:
  struct Member {
    std::optional<Row> last;
    std::shared_ptr<const Tensor> tensor;  // Of that row.
    std::vector<double> inputs;
    uint64_t block = 0;  // The last in which it had a row.
    const BaselineSeries* counterpart = nullptr;
    CurveRecorder curve;
  };

  static void DropSurplus(std::vector<const Member*>& members);
  Result Evaluate(const Member& member, size_t compared_series) const;
  Result EvaluateMissing(const BaselineSeries& missing) const;
  void ApplyOperations(std::vector<double>& values) const;

  const Query& query_;
  std::vector<NodeId> inputs_;      // What the machine works out.
  std::vector<NodeId> compared_;    // The fields of comparisons.
  std::vector<NodeId> operations_;  // What follows from those two, in order.
  std::vector<bool> is_read_;       // By comparison. The cases of a rule share their definitions.
  std::vector<Member> members_;
  uint64_t block_ = 0;
};

}  // namespace trainrules
