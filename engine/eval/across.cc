#include "engine/eval/across.h"

#include <algorithm>

#include "engine/eval/summaries.h"

namespace trainrules {

uint32_t PeerGroups::GroupOf(const Series& series) {
  SeriesKey key = series;
  for (const Scope scope : scopes_) {
    if (scope == Scope::kLayers) {
      key.name.clear();
      key.label.clear();
      // A histogram and a tensor give the same statistics; a scalar norm is on another scale.
      if (key.kind == Kind::kHistogram) key.kind = Kind::kTensor;
    } else {
      key.device.clear();
      if (scope == Scope::kWorkers) key.worker.clear();
    }
  }
  const auto next = static_cast<uint32_t>(groups_.size());
  return groups_.try_emplace({std::move(key), series.mode}, next).first->second;
}

void Across::Run(std::span<const Row> rows, const double* input, double* output) {
  for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    for (end = begin + 1; end < rows.size() && !rows[end].opens_step;) ++end;
    RunStep(rows.subspan(begin, end - begin), input + begin, output + begin);
  }
}

void Across::RunStep(std::span<const Row> rows, const double* input, double* output) {
  const uint32_t first_group = groups_[rows[0].member];
  const auto in_first_group = [&](const Row& row) { return groups_[row.member] == first_group; };
  if (std::ranges::all_of(rows, in_first_group)) {
    RunGroup({input, rows.size()}, output);
    if (rows[0].late) std::fill_n(output, rows.size(), kUnknown);
    return;
  }
  // Only a query across two scopes has several groups in a step.
  std::map<uint32_t, std::vector<size_t>> places;
  for (size_t i = 0; i < rows.size(); ++i) places[groups_[rows[i].member]].push_back(i);
  for (const auto& [group, members] : places) {
    std::vector<double> values(members.size());
    std::vector<double> results(members.size());
    for (size_t i = 0; i < members.size(); ++i) values[i] = input[members[i]];
    RunGroup(values, results.data());
    for (size_t i = 0; i < members.size(); ++i) output[members[i]] = results[i];
  }
}

void Across::RunGroup(std::span<const double> values, double* output) {
  if (node_.aggregate != Aggregate::kRank) {
    std::fill_n(output, values.size(), Summarise(node_, values, scratch_));
    return;
  }
  std::vector<size_t> order;
  for (size_t i = 0; i < values.size(); ++i) {
    output[i] = kUnknown;
    if (IsFinite(values[i])) order.push_back(i);
  }
  // Ties get different ranks, so that the top three are always three.
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return values[a] > values[b]; });
  for (size_t i = 0; i < order.size(); ++i) output[order[i]] = static_cast<double>(i + 1);
}

}  // namespace trainrules
