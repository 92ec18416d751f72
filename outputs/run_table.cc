#include "outputs/run_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/format.h"
#include "model/text.h"

namespace trainrules {
namespace {

// Of the runs that passed, and of those not judged. Every one that failed is listed.
constexpr size_t kMostListed = 20;
constexpr size_t kMostOtherRules = 2;

using Alerts = std::vector<const Alert*>;

// Those that fail a run come first, and of them the causes.
std::map<std::string_view, Alerts> AlertsByRun(const Report& report) {
  Alerts sorted;
  for (const Alert& alert : report.alerts) sorted.push_back(&alert);
  std::stable_sort(sorted.begin(), sorted.end(), [&](const Alert* a, const Alert* b) {
    return std::tuple(a->Fails(report.fail_on), a->caused_by.empty(), a->severity) >
           std::tuple(b->Fails(report.fail_on), b->caused_by.empty(), b->severity);
  });
  std::map<std::string_view, Alerts> by_run;
  for (const Alert* alert : sorted) {
    by_run[alert->run].push_back(alert);
    for (const std::string& run : alert->also_in) by_run[run].push_back(alert);
  }
  return by_run;
}

std::string Summary(const Alerts& alerts) {
  if (alerts.empty()) return "";
  const Alert& first = *alerts.front();
  std::string text = first.rule;
  if (first.step != kNoStep) text += fmt::format(" at step {}", first.step);
  if (first.waiver) text += " (waived)";
  std::vector<std::string_view> rules = {first.rule};
  for (const Alert* alert : alerts) {
    if (std::ranges::count(rules, alert->rule) > 0) continue;
    if (rules.size() <= kMostOtherRules) text += ", " + alert->rule;
    rules.push_back(alert->rule);
  }
  const size_t shown = kMostOtherRules + 1;
  return rules.size() > shown ? text + fmt::format(" and {} more", rules.size() - shown) : text;
}

std::string WhyNotJudged(const Report& report, const RunOutcome& run) {
  if (run.samples == 0) return "no readable values";
  if (!run.judged) return "no rule had enough data";
  return report.baseline_runs > 0 ? "no data for the baseline or a required rule"
                                  : "a required rule had no data";
}

}  // namespace

std::string RunTable(const Report& report, const Terminal& terminal) {
  constexpr std::array<std::pair<Verdict, std::string_view>, 3> kOrder = {
      {{Verdict::kFailed, "failed"},
       {Verdict::kNotJudged, "not judged"},
       {Verdict::kPassed, "passed"}}};
  if (report.runs.size() < 2) return "";

  std::map<std::string_view, Alerts> alerts = AlertsByRun(report);
  std::vector<std::vector<std::string>> rows = {{"verdict", "run", "last step", "findings"}};
  std::vector<std::string> counts;
  for (const auto& [verdict, word] : kOrder) {
    size_t count = 0;
    for (const RunOutcome& run : report.runs) {
      if (run.verdict != verdict) continue;
      if (++count > kMostListed && verdict != Verdict::kFailed) continue;
      rows.push_back(
          {std::string(word), run.name,
           run.last_step == kNoStep ? "" : std::to_string(run.last_step),
           verdict == Verdict::kNotJudged ? WhyNotJudged(report, run) : Summary(alerts[run.name])});
    }
    if (count > 0) counts.push_back(FormatCount(count, word, word));
  }
  const std::string text = "\n" + terminal.Paint(Ink::kBold, "Runs: " + Join(counts, ", ")) + "\n" +
                           Table(rows, terminal);
  const size_t hidden = report.runs.size() + 1 - rows.size();
  return text + (hidden == 0
                     ? ""
                     : terminal.Paint(Ink::kDim, fmt::format("  and {}; --format json lists all",
                                                             FormatCount(hidden, "more run"))) +
                           "\n");
}

}  // namespace trainrules
