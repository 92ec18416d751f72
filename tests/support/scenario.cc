#include "tests/support/scenario.h"

#include "model/format.h"
#include "model/text.h"

namespace trainrules::testing {

Scenario::Scenario(std::string_view config)
    : config_(ParseConfig("test.yaml", config, origins_)),
      series_([this](Series& series) { config_.names.Place(series); }),
      judge_(config_.rules, ".") {}

void Scenario::Add(const SeriesKey& key, int64_t step, double value, double time) {
  const Sample sample{&series_.Intern(key), step, time, value};
  judge_.Feed({&sample, 1});
}

void Scenario::AddAll(const SeriesKey& key, const std::vector<double>& values, int64_t first) {
  for (const double value : values) Add(key, first++, value);
}

const Judgement& Scenario::Result() {
  return result_ ? *result_ : result_.emplace(judge_.Finish());
}

std::vector<std::string> Scenario::Alerts() {
  std::vector<std::string> alerts;
  for (const Alert& alert : Result().alerts) {
    alerts.push_back(alert.rule + "@" +
                     (alert.step == kNoStep ? "null" : std::to_string(alert.step)));
  }
  return alerts;
}

const RuleOutcome& Scenario::Outcome(std::string_view rule) {
  for (const RuleOutcome& outcome : Result().rules) {
    if (outcome.name == rule) return outcome;
  }
  throw std::out_of_range("no rule " + std::string(rule));
}

std::vector<double> Evaluate(const std::string& expression, const std::vector<double>& values,
                             const std::vector<int64_t>& steps) {
  Query query;
  const Syntax syntax = Parse({expression});
  const NodeId root = Compiler(query.program).Compile(syntax).term.node;
  std::vector<double> results;
  Evaluation evaluation(query, {root}, [&](std::span<const Row> rows, Machine& machine) {
    results.insert(results.end(), machine.Column(root), machine.Column(root) + rows.size());
  });
  Router router(
      [&](const Series& series, uint64_t sequence, std::vector<Destination>& destinations) {
        evaluation.Offer(series, sequence, destinations);
      });
  Series series;
  series.name = "attn.loss";
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t step = steps.empty() ? static_cast<int64_t>(i) : steps[i];
    const Sample sample{&series, step, step == kNoStep ? kUnknown : 10 * static_cast<double>(step),
                        values[i]};
    router.Route({&sample, 1});
  }
  evaluation.Advance(/*at_end=*/true);
  return results;
}

std::string Values(const std::string& expression, const std::vector<double>& values,
                   const std::vector<int64_t>& steps) {
  std::vector<std::string> texts;
  for (const double value : Evaluate(expression, values, steps)) {
    texts.push_back(IsKnown(value) ? FormatNumber(value) : "?");
  }
  return Join(texts, " ");
}

}  // namespace trainrules::testing
