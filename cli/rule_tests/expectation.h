#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/config/yaml.h"
#include "engine/judge.h"

namespace trainrules {

// A rule test's `expect`: every alert in order, or that no rule had enough data.
class Expectation {
 public:
  // Throws LanguageError. `rules` are the names of those under test.
  Expectation(const Yaml& expect, const std::vector<std::string>& rules);

  // How the judgement differs, in words. Empty if it does not.
  std::vector<std::string> Differences(const Judgement& judgement) const;

 private:
  // What is empty is not compared.
  struct ExpectedAlert {
    std::string rule;
    std::optional<std::pair<int64_t, int64_t>> steps;
    std::optional<Severity> severity;
    std::optional<bool> resolved;
    std::string series;
    std::string worker;
    std::string message;
    std::string caused_by;
  };

  static ExpectedAlert ReadAlert(const Yaml& yaml, const std::vector<std::string>& rules);
  static std::string Difference(const ExpectedAlert& expected, const Alert& alert,
                                const Judgement& judgement);

  bool no_data_ = false;
  std::vector<ExpectedAlert> alerts_;
};

}  // namespace trainrules
