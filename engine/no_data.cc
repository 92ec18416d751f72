#include "engine/no_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/format.h"
#include "model/text.h"

namespace trainrules {
namespace {

std::string Lengths(const std::vector<Span>& spans) {
  std::vector<std::string> parts;
  parts.reserve(spans.size());
  for (const Span& span : spans) parts.push_back(Describe(span));
  return Join(parts, " and ");
}

bool ComparesPeers(const Case& source) {
  const Program& program = source.query.program;
  return std::ranges::any_of(program.Closure({source.when}), [&](NodeId id) {
    return program[id].op == Op::kAcross && program[id].scope != Scope::kLayers;
  });
}

bool HasPeers(const Query& query, const std::vector<const Series*>& all_series) {
  std::set<std::pair<std::string, std::string>> places;
  for (const Series* series : all_series) {
    if (query.Selects(*series)) places.emplace(series->worker, series->device);
  }
  return places.size() > 1;
}

bool HasFallbacks(const Case& source) {
  const Program& program = source.query.program;
  return std::ranges::any_of(program.Closure({source.when}), [&](NodeId id) {
    return program[id].op == Op::kCoalesce || program[id].op == Op::kIsKnown;
  });
}

}  // namespace

std::string WhyNothingSelected(std::span<const Selector> select,
                               const std::vector<const Series*>& all_series, bool suggest) {
  if (select.empty() || all_series.empty()) return "there is no series";
  std::vector<std::string> parts;
  std::string wanted;
  for (const Selector& selector : select) {
    parts.push_back(Describe(selector));
    if (!selector.regexes.empty()) wanted = selector.regexes.front().text();
    if (!selector.names.empty()) wanted = selector.names.front();
  }
  std::string why = "no series matches: " + Join(parts, ", ");

  std::vector<std::string> candidates;
  for (const Series* series : all_series) {
    if (wanted.empty()) {
      std::ranges::copy(series->collections, std::back_inserter(candidates));
    } else {
      candidates.push_back(series->name);
    }
  }
  if (!suggest || candidates.empty()) return why;
  if (wanted.empty()) {
    const auto& collections = select.front().collections;
    return why + "; the run has " +
           Join(NearestWords(collections.empty() ? "" : collections.front(), candidates, 8), ", ");
  }
  std::erase(wanted, '*');
  return why + "; the nearest names are " + Join(NearestWords(wanted, candidates, 3), ", ");
}

std::string WhyNoData(const Rule& rule, const std::vector<Coverage>& coverage,
                      const std::vector<const Series*>& all_series) {
  const auto fullest = std::ranges::max_element(coverage, {}, &Coverage::evaluations);
  if (fullest == coverage.end()) return "";
  if (rule.ReadsBaseline() && rule.cases.front().query.program.baseline() == nullptr) {
    return "there is no baseline; give one with --baseline";
  }
  if (std::ranges::all_of(coverage, &Coverage::switched_off_by)) {
    return "it does not apply to a run that logs " + coverage.front().switched_off_by->name;
  }
  if (fullest->evaluations == 0) {
    // What several cases share is the rule's own selector, which comes first.
    const std::span<const Selector> select = rule.cases.front().query.select;
    // A built-in without its data is ordinary; a user's rule without it is often a typo.
    return WhyNothingSelected(rule.cases.size() == 1 ? select : select.first(1), all_series,
                              /*suggest=*/rule.spec.required);
  }

  if (rule.ReadsBaseline()) return "the run and the baseline share nothing that it can compare";
  const Case& source = rule.cases[static_cast<size_t>(fullest - coverage.begin())];
  if (ComparesPeers(source) && !HasPeers(source.query, all_series)) {
    return "it compares workers or devices, and only one logs these series";
  }
  const std::string points = FormatCount(fullest->most_points, "point");
  if (fullest->held) {
    return fmt::format("its condition holds, but the data ({}) ends before it has held for {}",
                       points, Lengths(source.hold));
  }
  if (!fullest->unknown_inputs.empty() &&
      (fullest->known_inputs.empty() || !HasFallbacks(source))) {
    return "the selected series do not give " +
           Join(NearestWords("", fullest->unknown_inputs, 8), " or ");
  }
  if (fullest->warming_up) {
    return fmt::format("the data ({}) is too short for a warm-up of {}", points,
                       Lengths(source.after));
  }
  if (source.is_at_end && fullest->unknown_inputs.empty()) {
    return fmt::format("its condition is unknown at the end of the data ({})", points);
  }
  // What is missing may have been optional, so it is told as a fact and not as the cause.
  // The names that a built-in gives to its inputs mean nothing to its users.
  std::string missing = ", and some that it can use are not logged";
  if (rule.spec.required)
    missing = ", and nothing gives " + Join(NearestWords("", fullest->unknown_inputs, 8), " or ");
  return fmt::format("too little usable data: its longest series has {}{}", points,
                     fullest->unknown_inputs.empty() ? "" : missing);
}

}  // namespace trainrules
