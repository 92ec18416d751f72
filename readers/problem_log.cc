#include "readers/problem_log.h"

namespace trainrules {

void ProblemLog::Damage(Batch& batch, std::optional<uint64_t> offset, std::string message) {
  Add(batch, {Problem::Kind::kDamage, path_, offset, std::move(message), last_step_}, damages_);
}

void ProblemLog::Note(Batch& batch, std::optional<uint64_t> offset, std::string message) {
  Add(batch, {Problem::Kind::kNote, path_, offset, std::move(message), last_step_}, notes_);
}

void ProblemLog::Add(Batch& batch, Problem problem, uint64_t& count) {
  if (++count > kMostPerFile) return;
  if (count == kMostPerFile) problem.message += "; more like it in this file are not listed";
  batch.problems.push_back(std::move(problem));
}

}  // namespace trainrules
