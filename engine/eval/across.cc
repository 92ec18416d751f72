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
    std::fill_n(output, rows.size(), rows[0].late ? kUnknown : Summarise({input, rows.size()}));
    return;
  }
  // Only a query across two scopes has several groups in a step.
  std::map<uint32_t, std::vector<double>> values;
  for (size_t i = 0; i < rows.size(); ++i) values[groups_[rows[i].member]].push_back(input[i]);
  for (auto& [group, list] : values) list = {Summarise(list)};
  for (size_t i = 0; i < rows.size(); ++i) output[i] = values[groups_[rows[i].member]].front();
}

double Across::Summarise(std::span<const double> values) {
  if (NeedsOrder(node_.aggregate)) {
    sorted_.clear();
    std::ranges::copy_if(values, std::back_inserter(sorted_), IsFinite);
    std::ranges::sort(sorted_);
    return OrderStatistic(node_, sorted_);
  }
  return WithSummary(node_.aggregate, [&](auto summary) {
    for (const double value : values) {
      if (IsFinite(value)) summary = summary.Join(decltype(summary)::Of(value));
    }
    return summary.Result(node_.aggregate);
  });
}

}  // namespace trainrules
