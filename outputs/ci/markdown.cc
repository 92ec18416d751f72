#include "outputs/ci/markdown.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/format.h"
#include "model/text.h"
#include "outputs/channels/bodies.h"
#include "outputs/ci/summary.h"
#include "outputs/comparison_text.h"
#include "outputs/report_text.h"

namespace trainrules {
namespace {

constexpr size_t kMostRows = 30;

// Markup becomes references, which hold in a table's cell too. A word joiner keeps mentions, issue
// numbers and addresses from becoming links.
std::string Plain(std::string_view text) {
  std::string plain;
  const std::string printable = Shortened(Printable(text), 600);
  for (size_t i = 0; i < printable.size(); ++i) {
    const char c = printable[i];
    const auto is_word = [&](size_t at) {
      return at < printable.size() && (IsLetter(printable[at]) || IsDigit(printable[at]));
    };
    const bool is_markup = std::string_view("\\`*[]<>|&~$").find(c) != std::string_view::npos ||
                           (c == '_' && !(is_word(i - 1) && is_word(i + 1)));
    plain += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
    const bool links = c == '@' || c == '#' || c == '!' ||
                       (c == ':' && i + 1 < printable.size() && printable[i + 1] != ' ') ||
                       (c == '.' && plain.ends_with("www."));
    if (links) plain += "&#8288;";
  }
  return plain;
}

// The first row is the heading. Empty without other rows.
std::string MarkdownTable(const std::vector<std::vector<std::string>>& rows) {
  if (rows.size() < 2) return "";
  std::string text = "\n";
  for (size_t i = 0; i < std::min(rows.size(), kMostRows + 1); ++i) {
    for (const std::string& cell : rows[i]) text += "| " + Plain(cell) + " ";
    text += "|\n";
    if (i == 0) text += Join(std::vector<std::string>(rows[0].size(), "|---"), "") + "|\n";
  }
  if (rows.size() <= kMostRows + 1) return text;
  return text + fmt::format("\nAnd {} more.\n", rows.size() - kMostRows - 1);
}

std::string Folded(std::string_view title, const std::vector<std::vector<std::string>>& rows) {
  if (rows.size() < 2) return "";
  return fmt::format("\n<details><summary>{} ({})</summary>\n{}\n</details>\n", title,
                     rows.size() - 1, MarkdownTable(rows));
}

std::string Alerts(const Report& report) {
  std::string text;
  const std::vector<const Alert*> alerts = WorstFirst(report);
  for (const Alert* alert : std::span(alerts).first(std::min(alerts.size(), kMostRows))) {
    text += fmt::format("\n- **{}** ({}): {}\n", Plain(Title(*alert)), NameOf(alert->severity),
                        Plain(alert->message));
    std::vector<std::string> others;
    for (size_t i = 1; i < std::min<size_t>(alert->series.size(), 10); ++i) {
      others.push_back(DisplayName(alert->series[i]));
    }
    if (!others.empty()) text += "  - Also in " + Plain(Join(others, ", ")) + "\n";
    const auto cause = std::ranges::find(report.alerts, alert->caused_by, &Alert::id);
    if (alert->waiver) {
      text += "  - It is " + Plain(Describe(*alert->waiver)) + "\n";
    } else if (cause != report.alerts.end()) {
      text += "  - It follows from " + Plain(Title(*cause)) + ".\n";
    } else if (!alert->advice.empty()) {
      text += "  - Try: " + Plain(alert->advice) + "\n";
    }
  }
  if (alerts.size() <= kMostRows) return text;
  return text + "\nAnd " + FormatCount(alerts.size() - kMostRows, "more alert") + ".\n";
}

std::string Details(const Report& report) {
  constexpr std::array kVerdicts = {"passed", "failed", "not judged"};
  std::vector<const RunOutcome*> sorted;
  sorted.reserve(report.runs.size());
  for (const RunOutcome& run : report.runs) sorted.push_back(&run);
  std::ranges::stable_partition(sorted, [](auto* run) { return run->verdict != Verdict::kPassed; });
  std::vector<std::vector<std::string>> runs = {{"run", "verdict"}};
  for (const RunOutcome* run : sorted) {
    runs.push_back({run->name, kVerdicts.at(static_cast<size_t>(run->verdict))});
  }
  std::vector<std::vector<std::string>> passed = {{"rule", "result"}};
  std::vector<std::vector<std::string>> idle = {{"rule", "why"}};
  for (const RuleOutcome& rule : report.rules) {
    if (rule.status == RuleOutcome::Status::kFired) continue;
    (rule.status == RuleOutcome::Status::kPassed ? passed : idle).push_back({rule.name, rule.why});
  }
  std::vector<std::vector<std::string>> problems = {{"problem"}};
  for (const Problem& problem : report.problems) problems.push_back({Describe(problem)});
  return (report.runs.size() > 1 ? Folded("Runs", runs) : "") +
         Folded("Rules that passed", passed) + Folded("Rules that could not run", idle) +
         Folded("Problems in the input", problems);
}

}  // namespace

std::string ReportAsMarkdown(const Report& report) {
  constexpr std::array kHeadings = {"✅ Training passed", "❌ Training failed",
                                    "⚠️ Training could not be judged"};
  std::string text = fmt::format("## {}\n", kHeadings.at(static_cast<size_t>(report.verdict)));
  for (size_t i = 0; i < std::min(report.not_judged.size(), kMostRows); ++i) {
    text += "\n- Not judged: " + Plain(report.not_judged[i]) + "\n";
  }
  text += Alerts(report);
  if (!report.comparisons.empty()) {
    text += "\n### " + ComparisonHeading(report) + "\n" + MarkdownTable(ComparisonRows(report));
  }
  return text + Details(report);
}

}  // namespace trainrules
