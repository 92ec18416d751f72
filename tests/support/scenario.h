#pragma once

#include <string>
#include <vector>

#include "cli/config/config.h"
#include "engine/judge.h"
#include "readers/series_table.h"

namespace trainrules::testing {

// Feeds scalars straight to the engine, one at a time, with no files.
class Scenario {
 public:
  explicit Scenario(std::string_view config = "");

  void Add(const SeriesKey& key, int64_t step, double value, double time = kUnknown);
  // At steps `first`, `first + 1` and so on.
  void AddAll(const SeriesKey& key, const std::vector<double>& values, int64_t first = 0);

  // These end the run.
  const Judgement& Result();
  std::vector<std::string> Alerts();  // Each as "rule@step".
  const RuleOutcome& Outcome(std::string_view rule);

 private:
  Origins origins_;
  Config config_;
  SeriesTable series_;
  Judge judge_;
  std::optional<Judgement> result_;
};

// The value of an expression at each point of one series. `steps` default to 0, 1, 2...,
// and a point's time is ten times its step. Throws LanguageError.
std::vector<double> Evaluate(const std::string& expression, const std::vector<double>& values,
                             const std::vector<int64_t>& steps = {});

// The values in a line, with "?" for unknown.
std::string Values(const std::string& expression, const std::vector<double>& values = {0},
                   const std::vector<int64_t>& steps = {});

}  // namespace trainrules::testing
