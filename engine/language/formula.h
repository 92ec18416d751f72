#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/language/program.h"
#include "engine/language/source_text.h"

namespace trainrules {

// Arithmetic in the rule language on named numbers, with no series and no history.
class Formula {
 public:
  // Throws LanguageError.
  Formula(const SourceText& source, std::span<const std::string_view> inputs);

  bool Reads(size_t input) const;
  // `inputs` has a column of `count` values for each name that the formula reads.
  std::vector<double> Evaluate(std::span<const std::vector<double>> inputs, size_t count) const;

 private:
  Program program_;
  std::vector<NodeId> nodes_;  // In order; the last is the result.
};

}  // namespace trainrules
