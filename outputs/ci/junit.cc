#include "outputs/ci/junit.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/text.h"
#include "outputs/alert_text.h"
#include "outputs/ci/summary.h"

namespace trainrules {
namespace {

struct Test {
  std::string name;
  std::string_view result;  // "failure", "error", "skipped", or empty for a pass.
  std::string message;
  std::string details;  // Printable lines.
};

// Takes printable lines. XML cannot hold U+FFFE and U+FFFF either, even as references.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    if (const auto rest = text.substr(i);
        rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF")) {
      escaped += "\uFFFD";
      i += 2;
    } else if (const size_t special = std::string_view("&<>\"").find(text[i]);
               special != std::string_view::npos) {
      escaped += std::array{"&amp;", "&lt;", "&gt;", "&quot;"}.at(special);
    } else {
      escaped += text[i];
    }
  }
  return escaped;
}

// `alerts` are the worst first.
void AddAlerts(std::span<const Alert* const> alerts, const Report& report, Test& test) {
  constexpr size_t kMostAlerts = 20;
  if (alerts.empty()) return;
  const Alert& worst = *alerts.front();
  if (worst.Fails(report.fail_on)) {
    test.result = "failure";
    test.message = Title(worst) + ": " + worst.message;
  } else if (worst.waiver) {
    test.result = "skipped";
    test.message = Describe(*worst.waiver);
  }
  for (const Alert* alert : alerts.first(std::min(alerts.size(), kMostAlerts))) {
    test.details += AlertAsText(*alert, {}, Terminal()) + "\n";
  }
  if (alerts.size() > kMostAlerts) {
    test.details += fmt::format("and {} more\n", alerts.size() - kMostAlerts);
  }
}

std::string Suite(std::string_view name, const std::vector<Test>& tests) {
  const auto count = [&](std::string_view result) {
    return std::ranges::count(tests, result, &Test::result);
  };
  std::string xml = fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" "
      "time=\"0\">\n",
      name, tests.size(), count("failure"), count("error"), count("skipped"));
  for (const Test& test : tests) {
    xml += fmt::format(R"(    <testcase classname="{}" name="{}" time="0">)", name,
                       Escaped(Printable(test.name)));
    const std::string message = Escaped(Printable(test.message));
    if (!test.result.empty()) {
      // GitLab shows the body alone.
      xml += fmt::format("<{0} message=\"{1}\">{1}\n\n{2}</{0}>", test.result, message,
                         Escaped(test.details));
    } else if (!test.details.empty()) {
      xml += "<system-out>" + Escaped(test.details) + "</system-out>";
    }
    xml += "</testcase>\n";
  }
  return xml + "  </testsuite>\n";
}

}  // namespace

std::string ReportAsJunit(const Report& report) {
  std::map<std::string_view, std::vector<const Alert*>> by_rule;
  std::map<std::string_view, std::vector<const Alert*>> by_run;
  for (const Alert* alert : WorstFirst(report)) {
    by_rule[alert->rule].push_back(alert);
    by_run[alert->run].push_back(alert);
    for (const std::string& run : alert->also_in) by_run[run].push_back(alert);
  }

  // No rule's name has a space.
  std::vector<Test> rules = {{"the data could be judged", report.not_judged.empty() ? "" : "error",
                              Join(report.not_judged, "; ")}};
  for (const RuleOutcome& rule : report.rules) {
    Test& test = rules.emplace_back(Test{rule.name});
    if (rule.status == RuleOutcome::Status::kNoData) {
      test = {rule.name, rule.required ? "error" : "skipped", "no data: " + rule.why,
              Printable(rule.needs)};
    }
    AddAlerts(by_rule[rule.name], report, test);
  }
  std::vector<Test> runs;
  for (const RunOutcome& run : report.runs) {
    Test& test = runs.emplace_back(Test{run.name, run.judged ? "" : "skipped", "not judged"});
    AddAlerts(by_run[run.name], report, test);
  }
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"trainrules\">\n" +
         Suite("trainrules.rules", rules) +
         (runs.size() > 1 ? Suite("trainrules.runs", runs) : "") + "</testsuites>\n";
}

}  // namespace trainrules
