#include "engine/alerts/blame_log.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainrules {
namespace {

// In samples. A fixed reach keeps the result from depending on when rows are dropped.
constexpr uint64_t kReach = 10'000;
constexpr size_t kMostNamed = 3;

uint64_t EarliestFor(uint64_t sequence) { return sequence - std::min(sequence, kReach); }

}  // namespace

void BlameLog::Offer(const Series& series, std::vector<Destination>& destinations) {
  if (std::ranges::any_of(selectors_, [&](const Selector& one) { return one.Matches(series); })) {
    destinations.push_back({&rows_});
  }
}

void BlameLog::Forget(const Evaluation& evaluation) {
  if (rows_.size() < 2 * kReach) return;
  std::vector<uint64_t> needed = {rows_.back().sequence};
  evaluation.ListHeld(needed);
  const uint64_t earliest = EarliestFor(std::ranges::min(needed));
  rows_.erase(rows_.begin(), std::ranges::lower_bound(rows_, earliest, {}, &Row::sequence));
}

std::string BlameLog::Describe(const Row& row) const {
  const Series& own = *row.sample.series;
  std::vector<Sample> parts;
  for (auto other = std::ranges::lower_bound(rows_, EarliestFor(row.sequence), {}, &Row::sequence);
       other != rows_.end() && other->sequence < row.sequence; ++other) {
    const Sample& sample = other->sample;
    const Series& series = *sample.series;
    if (sample.step != row.sample.step || series.worker != own.worker ||
        series.device != own.device || series.recorded_mode != own.recorded_mode) {
      continue;
    }
    // A step that is repeated, as after a restart, counts as it was last.
    std::erase_if(parts, [&](const Sample& earlier) { return earlier.series == &series; });
    if (sample.value > 0 && IsFinite(sample.value)) parts.push_back(sample);
  }
  std::ranges::stable_sort(parts, std::greater<>(), &Sample::value);
  parts.resize(std::min(parts.size(), kMostNamed));
  std::string text;
  for (const Sample& part : parts) {
    const Series& series = *part.series;
    text += fmt::format("{}{} ({:.0f}%)", text.empty() ? "; most to blame: " : ", ",
                        series.label.empty() ? series.name : series.label, 100 * part.value);
  }
  return text;
}

}  // namespace trainrules
