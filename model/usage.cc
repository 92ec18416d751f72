#include "model/usage.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace trainrules {
namespace {

double ToFourDigits(double value) {
  if (std::abs(value) < 1e-100) return 0;
  const double digits = 3 - std::floor(std::log10(std::abs(value)));
  const double scale = std::pow(10, std::abs(digits));
  return digits > 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

}  // namespace

void UsageTally::Add(const std::string& run, std::span<const Sample> samples) {
  std::unordered_map<const Series*, Tally*> known;
  for (const Sample& sample : samples) {
    const auto [entry, is_new] = known.try_emplace(sample.series, nullptr);
    if (const Series& series = *sample.series; is_new && series.In("telemetry")) {
      entry->second = &tallies_[{run, series.worker, series.name, series.label}][series.device];
      Usage& usage = entry->second->usage;
      if (usage.count == 0) usage = {run, series.worker, series.name, series.label, series.device};
      usage.is_detail = series.collections.size() == 1;
    }
    if (entry->second == nullptr || !IsFinite(sample.value)) continue;
    Usage& usage = entry->second->usage;
    usage.min = std::min(usage.min, sample.value);
    usage.max = std::max(usage.max, sample.value);
    usage.mean += (sample.value - usage.mean) / static_cast<double>(++usage.count);
    ++entry->second->counts[ToFourDigits(sample.value)];
  }
}

void UsageTally::Tally::Merge(const Tally& other) {
  usage.min = std::min(usage.min, other.usage.min);
  usage.max = std::max(usage.max, other.usage.max);
  usage.count += other.usage.count;
  usage.mean += (other.usage.mean - usage.mean) * static_cast<double>(other.usage.count) /
                static_cast<double>(usage.count);
  for (const auto& [value, count] : other.counts) counts[value] += count;
}

Usage UsageTally::Tally::Finished() const {
  const auto percentile = [this](uint64_t percent) {
    uint64_t reached = 0;
    for (const auto& [value, count] : counts) {
      reached += count;
      if (100 * reached >= percent * usage.count) return std::clamp(value, usage.min, usage.max);
    }
    return kUnknown;
  };
  Usage finished = usage;
  finished.p50 = percentile(50);
  finished.p95 = percentile(95);
  finished.p99 = percentile(99);
  return finished;
}

std::vector<Usage> UsageTally::Rows() const {
  std::vector<Usage> rows;
  for (const auto& [key, by_device] : tallies_) {
    std::vector<const Tally*> parts;
    for (const auto& [device, tally] : by_device) {
      if (tally.usage.count > 0) parts.push_back(&tally);
    }
    if (parts.size() > 1) {
      Tally all = *parts.front();
      all.usage.device = kAllDevices;
      for (const Tally* part : std::span(parts).subspan(1)) all.Merge(*part);
      rows.push_back(all.Finished());
    }
    for (const Tally* part : parts) rows.push_back(part->Finished());
  }
  return rows;
}

}  // namespace trainrules
