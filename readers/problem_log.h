#pragma once

#include <optional>
#include <string>

#include "readers/reader.h"

namespace trainrules {

// Reports one file's problems, up to a limit that keeps a ruined file from filling memory.
class ProblemLog {
 public:
  static constexpr uint64_t kMostPerFile = 100;

  explicit ProblemLog(std::string path) : path_(std::move(path)) {}

  void Damage(Batch& batch, std::optional<uint64_t> offset, std::string message);
  void Note(Batch& batch, std::optional<uint64_t> offset, std::string message);

  // Later problems say that they come after this step.
  void PassedStep(int64_t step) { last_step_ = step; }

 private:
  void Add(Batch& batch, Problem problem, uint64_t& count);

  std::string path_;
  int64_t last_step_ = kNoStep;
  uint64_t damages_ = 0;
  uint64_t notes_ = 0;
};

}  // namespace trainrules
