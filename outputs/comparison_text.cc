#include "outputs/comparison_text.h"

#include <fmt/core.h>

#include "model/format.h"

namespace trainrules {
namespace {

std::string Percent(double share) {
  if (!IsFinite(share)) return FormatNumber(share);
  return fmt::format("{:+.{}f}%", 100 * share, std::abs(share) < 0.1 ? 1 : 0);
}

std::vector<std::string> RowOf(const Comparison& one, bool names_run) {
  std::string figure = one.figure == "pace" ? "seconds a step" : one.figure;
  if (one.first_step != one.last_step) {
    figure += fmt::format(", steps {} to {}", one.first_step, one.last_step);
  }
  return {(names_run ? one.run + ": " : "") + DisplayName(one.series),
          figure,
          FormatNumber(one.value),
          FormatNumber(one.baseline),
          fmt::format("{} ({} to {})", Percent(one.change), Percent(one.low), Percent(one.high)),
          one.offends ? one.rule : "-"};
}

}  // namespace

std::string ComparisonHeading(const Report& report) {
  return "Against a baseline of " + FormatCount(report.baseline_runs, "run");
}

std::vector<std::vector<std::string>> ComparisonRows(const Report& report) {
  std::vector<std::vector<std::string>> rows = {
      {"series", "figure", "now", "baseline", "change (interval)", "alert"}};
  for (const bool offends : {true, false}) {
    for (const Comparison& one : report.comparisons) {
      if (one.offends != offends || (!offends && one.series.In("operation_time"))) continue;
      rows.push_back(RowOf(one, report.runs.size() > 1));
    }
  }
  return rows;
}

}  // namespace trainrules
