#include "outputs/report_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/format.h"
#include "model/text.h"
#include "outputs/alert_text.h"
#include "outputs/comparison_text.h"
#include "outputs/provenance.h"
#include "outputs/run_table.h"

namespace trainrules {
namespace {

constexpr size_t kMostListed = 10;

std::string More(size_t count, std::string_view noun, const Terminal& terminal) {
  return terminal.Paint(Ink::kDim, fmt::format("  and {}; --format json lists all",
                                               FormatCount(count, "more " + std::string(noun)))) +
         "\n";
}

std::string WhatWasRead(const std::vector<Source>& sources, const std::vector<RunOutcome>& runs) {
  std::set<std::string> formats;
  for (const Source& source : sources) formats.insert(source.format);
  uint64_t series = 0;
  uint64_t samples = 0;
  for (const RunOutcome& run : runs) {
    series += run.series;
    samples += run.samples;
  }
  std::string text = fmt::format("Read {} of {} from {} ({})", FormatCount(samples, "point"),
                                 FormatCount(series, "series", "series"),
                                 FormatCount(sources.size(), "source"), Join(formats, ", "));
  if (runs.size() > 1) return text + " in " + FormatCount(runs.size(), "run") + ".";
  const bool has_steps = !runs.empty() && runs[0].last_step != kNoStep;
  return text + (has_steps ? fmt::format(", up to step {}.", runs[0].last_step) : ".");
}

// By the id of each alert that has no cause, all that follow from it.
std::map<std::string, std::vector<const Alert*>> Consequences(const std::vector<Alert>& alerts) {
  std::map<std::string, const Alert*> by_id;
  for (const Alert& alert : alerts) by_id[alert.id] = &alert;
  std::map<std::string, std::vector<const Alert*>> consequences;
  for (const Alert& alert : alerts) {
    const Alert* root = &alert;
    size_t links = 0;
    for (; by_id.contains(root->caused_by) && links <= alerts.size(); ++links) {
      root = by_id[root->caused_by];
    }
    // Alerts that two loggers share could name each other; each then stands alone.
    if (links > alerts.size()) root = &alert;
    std::vector<const Alert*>& list = consequences[root->id];
    if (root != &alert) list.push_back(&alert);
  }
  return consequences;
}

std::string Alerts(const std::vector<Alert>& alerts, const Terminal& terminal) {
  constexpr size_t kMostOfOneRule = 3;
  std::map<std::pair<std::string, std::string>, size_t> counts;
  std::string text;
  size_t hidden = 0;
  const auto consequences = Consequences(alerts);
  for (const Alert& alert : alerts) {
    const auto own = consequences.find(alert.id);
    if (own == consequences.end()) continue;
    if (++counts[{alert.run, alert.rule}] > kMostOfOneRule && alert.resolved &&
        own->second.empty()) {
      ++hidden;
    } else {
      text += "\n" + AlertAsText(alert, own->second, terminal);
    }
  }
  return hidden == 0 ? text : text + "\n" + More(hidden, "resolved alert", terminal);
}

std::string Comparisons(const Report& report, const Terminal& terminal) {
  constexpr size_t kMostRows = 16;
  std::vector<std::vector<std::string>> rows = ComparisonRows(report);
  if (rows.size() < 2) return "";
  const size_t hidden = rows.size() - std::min(rows.size(), kMostRows);
  rows.resize(rows.size() - hidden);
  return "\n" + terminal.Paint(Ink::kBold, ComparisonHeading(report)) + "\n" +
         Table(rows, terminal) + (hidden == 0 ? "" : More(hidden, "comparison", terminal));
}

std::string Problems(const std::vector<Problem>& problems, const Terminal& terminal) {
  if (problems.empty()) return "";
  std::vector<Problem> sorted = problems;
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const Problem& a, const Problem& b) { return a.kind > b.kind; });
  std::string text = "\n" + terminal.Paint(Ink::kBold, "Problems in the input") + "\n";
  for (size_t i = 0; i < std::min(sorted.size(), kMostListed); ++i) {
    const bool is_damage = sorted[i].kind == Problem::Kind::kDamage;
    text += fmt::format(
        "  {}  {}\n",
        terminal.Paint(is_damage ? Ink::kYellow : Ink::kDim, is_damage ? "damage" : "note  "),
        Printable(Describe(sorted[i])));
  }
  if (sorted.size() > kMostListed) text += More(sorted.size() - kMostListed, "problem", terminal);
  return text;
}

// Most runs lack what several built-ins need, so those that need the same share their lines.
std::string RulesWithoutData(const std::vector<RuleOutcome>& rules, const Terminal& terminal) {
  std::string text;
  std::vector<std::pair<std::string, std::vector<std::string>>> by_needs;
  const auto advise = [&](const std::string& needs) {
    return needs.empty() ? "" : "    " + terminal.Paint(Ink::kDim, terminal.Wrap(needs, 4)) + "\n";
  };
  for (const RuleOutcome& rule : rules) {
    if (rule.status != RuleOutcome::Status::kNoData) continue;
    if (rule.required || rule.series > 0 || rule.needs.empty() || !rule.applies) {
      const std::string name = rule.name + (rule.required ? " (required)" : "");
      text += fmt::format("  {}\n", terminal.Wrap(name + ": " + rule.why, 4));
      if (rule.required) text += advise(rule.needs);
      continue;
    }
    auto group = std::ranges::find(by_needs, rule.needs, [](const auto& one) { return one.first; });
    if (group == by_needs.end()) group = by_needs.insert(group, {rule.needs, {}});
    group->second.push_back(rule.name);
  }
  // Packs list their most useful rules first.
  constexpr size_t kMostAdvised = 4;
  std::vector<std::string> others;
  for (size_t i = 0; i < by_needs.size(); ++i) {
    const auto& [needs, names] = by_needs[i];
    if (i >= kMostAdvised) {
      others.insert(others.end(), names.begin(), names.end());
      continue;
    }
    text += "  " + terminal.Wrap(Join(names, ", ") + ": nothing to read", 4) + "\n" + advise(needs);
  }
  if (!others.empty()) {
    text += "  " + terminal.Wrap(Join(others, ", ") + ": nothing to read", 4) + "\n" +
            advise("`rules explain RULE` says what each of these needs.");
  }
  return text.empty() ? "" : "\n" + terminal.Paint(Ink::kBold, "Could not run") + "\n" + text;
}

std::string Conclusion(const Report& report, const Terminal& terminal) {
  constexpr std::array<std::pair<std::string_view, Ink>, 3> kVerdicts = {
      {{"PASSED", Ink::kGreen}, {"FAILED", Ink::kRed}, {"NOT JUDGED", Ink::kYellow}}};
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::kCritical, Severity::kWarning, Severity::kInfo}) {
    const auto count = std::ranges::count(report.alerts, severity, &Alert::severity);
    const std::string_view plural = severity == Severity::kWarning ? "" : NameOf(severity);
    if (count > 0) counts.push_back(FormatCount(count, NameOf(severity), plural));
  }
  const auto is_waived = [](const Alert& alert) { return alert.waiver.has_value(); };
  if (const auto waived = std::ranges::count_if(report.alerts, is_waived); waived > 0) {
    counts.push_back(fmt::format("{} waived", waived));
  }
  std::vector<std::string> passed;
  for (const RuleOutcome& rule : report.rules) {
    if (rule.status == RuleOutcome::Status::kPassed) passed.push_back(rule.name);
  }

  const auto& [word, ink] = kVerdicts.at(static_cast<size_t>(report.verdict));
  std::string summary;
  if (!counts.empty()) {
    summary = FormatCount(report.alerts.size(), "alert") + " (" + Join(counts, ", ") + ").";
  } else if (report.verdict == Verdict::kPassed) {
    summary = "No alerts.";
  }
  if (!passed.empty()) summary += " Passed: " + Join(passed, ", ") + ".";
  std::string text = terminal.Paint(ink, word);
  if (!summary.empty()) text += "  " + terminal.Wrap(summary, word.size() + 2);
  for (const std::string& reason : report.not_judged) text += "\n  " + Printable(reason);
  return text + "\n";
}

// What follows the alerts.
std::string Rest(const Report& report, const Terminal& terminal) {
  return Comparisons(report, terminal) + Problems(report.problems, terminal) +
         RulesWithoutData(report.rules, terminal) + RunTable(report, terminal) + "\n" +
         Conclusion(report, terminal);
}

std::string StepRange(const SeriesSummary& summary) {
  if (summary.first_step == kNoStep) return "";
  std::string text = std::to_string(summary.first_step);
  if (summary.last_step != summary.first_step) text += fmt::format(" to {}", summary.last_step);
  return summary.restarts == 0 ? text : text + ", " + FormatCount(summary.restarts, "restart");
}

std::string Content(const SeriesSummary& summary) {
  const Series& series = summary.series;
  if (series.stands_for) return fmt::format("{} of a tensor", NameOf(*series.stands_for));
  if (series.kind != Kind::kTensor) return std::string(NameOf(series.kind));
  if (!summary.shape) return summary.series.In("op_outputs") ? "summary" : "reductions";
  std::vector<std::string> sizes;
  for (const int64_t size : *summary.shape) sizes.push_back(std::to_string(size));
  return fmt::format("{}[{}]", Describe(summary.dtype).name, Join(sizes, ", "));
}

std::string RunContents(const Inventory& inventory, const RunOutcome& run,
                        const Terminal& terminal) {
  std::string text = "\n" + terminal.Paint(Ink::kBold, "Run " + Printable(run.name)) + "\n";
  std::vector<std::vector<std::string>> sources = {{"source", "format"}};
  for (const Source& source : inventory.sources) {
    if (source.run == run.name) sources.push_back({source.path, source.format});
  }
  std::vector<std::vector<std::string>> rows = {
      {"series", "label", "worker", "device", "mode", "collections", "holds", "points", "steps"}};
  for (const SeriesSummary& summary : inventory.series) {
    if (summary.run != run.name) continue;
    const Series& series = summary.series;
    rows.push_back({series.name, series.label, series.worker, series.device,
                    std::string(NameOf(series.mode)), Join(series.collections, ", "),
                    Content(summary), std::to_string(summary.points), StepRange(summary)});
  }
  return text + Table(sources, terminal) + (rows.size() > 1 ? "\n" + Table(rows, terminal) : "") +
         ExecutedOpsAsText(inventory.executed_ops, run.name, terminal);
}

// One line for each reason, since a project folder can hold thousands of other files.
std::string Skipped(const std::vector<SkippedFile>& skipped, const Terminal& terminal) {
  if (skipped.empty()) return "";
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const SkippedFile& file : skipped) by_reason[file.reason].push_back(file.path);
  std::string text = "\n" + terminal.Paint(Ink::kBold, "Skipped") + "\n";
  for (const auto& [reason, paths] : by_reason) {
    text += "  " + Printable(reason) + "\n";
    for (size_t i = 0; i < std::min(paths.size(), kMostListed); ++i) {
      text += "    " + Printable(paths[i]) + "\n";
    }
    if (paths.size() > kMostListed)
      text += "  " + More(paths.size() - kMostListed, "file", terminal);
  }
  return text;
}

}  // namespace

std::string Describe(const Problem& problem) {
  if (!problem.offset) return problem.path + ": " + problem.message;
  return fmt::format("{}, offset {}: {}", problem.path, *problem.offset, problem.message);
}

std::string ReportAsText(const Report& report, const Terminal& terminal) {
  if (report.sources.empty()) return Conclusion(report, terminal);
  return terminal.Wrap(WhatWasRead(report.sources, report.runs), 0) + "\n" +
         Alerts(report.alerts, terminal) + Rest(report, terminal);
}

std::string ClosingText(const Report& report, const Terminal& terminal) {
  if (report.sources.empty()) return Conclusion(report, terminal);
  return terminal.Wrap(WhatWasRead(report.sources, report.runs), 0) + "\n" + Rest(report, terminal);
}

std::string InventoryAsText(const Inventory& inventory, const Terminal& terminal) {
  std::string text;
  if (!inventory.sources.empty()) text = WhatWasRead(inventory.sources, inventory.runs) + "\n";
  for (const RunOutcome& run : inventory.runs) text += RunContents(inventory, run, terminal);
  return text + Skipped(inventory.skipped, terminal) + Problems(inventory.problems, terminal);
}

}  // namespace trainrules
