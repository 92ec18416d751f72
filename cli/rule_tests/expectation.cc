#include "cli/rule_tests/expectation.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/rule_tests/made_series.h"

namespace trainrules {
namespace {

std::string RuleNamed(const Yaml& name, const std::vector<std::string>& rules) {
  if (std::ranges::count(rules, name.Text()) == 0) {
    name.Fail("'" + name.Text() + "' is not among the rules under test",
              Suggest(name.Text(), rules));
  }
  return name.Text();
}

std::string Summary(const Alert& alert) {
  return fmt::format("{} {}{}: {}", NameOf(alert.severity), alert.rule,
                     alert.step == kNoStep ? "" : fmt::format(" at step {}", alert.step),
                     alert.message);
}

}  // namespace

Expectation::Expectation(const Yaml& expect, const std::vector<std::string>& rules)
    : no_data_(expect.kind == Yaml::Kind::kScalar && expect.Text() == "no_data") {
  if (expect.kind == Yaml::Kind::kNull)
    expect.Fail("'expect' needs a value", "write [] for no alert");
  if (no_data_) return;
  for (const Yaml& item : expect.Items()) alerts_.push_back(ReadAlert(item, rules));
}

Expectation::ExpectedAlert Expectation::ReadAlert(const Yaml& yaml,
                                                  const std::vector<std::string>& rules) {
  if (yaml.kind != Yaml::Kind::kMap) return {RuleNamed(yaml, rules)};
  yaml.AllowKeys(
      {"rule", "step", "severity", "resolved", "series", "worker", "message", "caused_by"});
  ExpectedAlert alert;
  for (const Yaml& entry : yaml.Entries()) {
    const std::string& key = entry.key.text;
    if (key == "rule") alert.rule = RuleNamed(entry, rules);
    if (key == "caused_by") alert.caused_by = RuleNamed(entry, rules);
    if (key == "severity") alert.severity = entry.Choice<Severity>(SeverityNames(), "severity");
    if (key == "resolved") alert.resolved = entry.Boolean();
    if (key == "series") alert.series = entry.Text();
    if (key == "worker") alert.worker = entry.Text();
    if (key == "message") alert.message = entry.Text();
    if (key != "step") continue;
    const std::span<const Yaml> ends = entry.Items();
    if (ends.empty() || ends.size() > 2) entry.Fail("expected a step, or [first, last]");
    alert.steps = {ReadWhole(ends.front(), 0, INT64_MAX), ReadWhole(ends.back(), 0, INT64_MAX)};
  }
  return alert;
}

std::string Expectation::Difference(const ExpectedAlert& expected, const Alert& alert,
                                    const Judgement& judgement) {
  const auto differs = [](const std::string& wanted, const std::string& found) {
    return !wanted.empty() && wanted != found;
  };
  const auto cause = std::ranges::find(judgement.alerts, alert.caused_by, &Alert::id);
  const Series& first = alert.series.front();
  if (differs(expected.rule, alert.rule)) return expected.rule;
  if (const auto& steps = expected.steps;
      steps && (alert.step < steps->first || alert.step > steps->second)) {
    return steps->first == steps->second
               ? fmt::format("step {}", steps->first)
               : fmt::format("a step from {} to {}", steps->first, steps->second);
  }
  if (expected.severity.value_or(alert.severity) != alert.severity) {
    return fmt::format("severity {}", NameOf(*expected.severity));
  }
  if (expected.resolved && *expected.resolved != alert.resolved.has_value()) {
    return *expected.resolved ? "it to resolve" : "it not to resolve";
  }
  if (differs(expected.series, first.name))
    return "the series " + expected.series + ", not " + first.name;
  if (differs(expected.worker, first.worker))
    return "the worker " + expected.worker + ", not " + first.worker;
  if (alert.message.find(expected.message) == std::string::npos) {
    return "'" + expected.message + "' in the message";
  }
  if (differs(expected.caused_by, cause == judgement.alerts.end() ? "" : cause->rule)) {
    return "it to be caused by " + expected.caused_by;
  }
  return "";
}

std::vector<std::string> Expectation::Differences(const Judgement& judgement) const {
  std::vector<std::string> differences;
  const std::vector<Alert>& found = judgement.alerts;
  for (size_t i = 0; i < std::max(found.size(), alerts_.size()); ++i) {
    if (i >= alerts_.size()) {
      differences.push_back("did not expect " + Summary(found[i]));
    } else if (i >= found.size()) {
      differences.push_back(fmt::format("alert {} did not come{}", i + 1,
                                        alerts_[i].rule.empty() ? "" : ": " + alerts_[i].rule));
    } else if (const std::string wanted = Difference(alerts_[i], found[i], judgement);
               !wanted.empty()) {
      differences.push_back("expected " + wanted + ", but got " + Summary(found[i]));
    }
  }
  if (no_data_ && judgement.run.judged && found.empty()) {
    differences.emplace_back("expected no_data, but a rule judged the series and passed them");
  }
  // Silence from a rule that never ran shows nothing.
  if (no_data_) return differences;
  for (const RuleOutcome& rule : judgement.rules) {
    const bool is_owed = !judgement.run.judged || (rule.required && alerts_.empty());
    if (is_owed && rule.status == RuleOutcome::Status::kNoData) {
      differences.push_back(rule.name + " had no data: " + rule.why);
    }
  }
  if (judgement.rules.empty()) differences.emplace_back("no rule is switched on");
  return differences;
}

}  // namespace trainrules
