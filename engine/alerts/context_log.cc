#include "engine/alerts/context_log.h"

#include <algorithm>
#include <array>

namespace trainrules {
namespace {

struct Role {
  std::string_view name;
  std::string_view collection;
};

constexpr auto kRoles = std::to_array<Role>(
    {{"loss", "losses"}, {"learning_rate", "learning_rate"}, {"grad_norm", "grad_norm"}});
constexpr std::string_view kPreferred = "total_loss";
constexpr size_t kEntriesBetweenTrims = 16384;
// Data without steps is tied to training by time, unless training had long been silent.
constexpr double kStaleSeconds = 600;

}  // namespace

void ContextLog::Offer(const Series& series, std::vector<Destination>& destinations) {
  if (series.kind != Kind::kScalar || series.mode == Mode::kEval || series.mode == Mode::kPredict) {
    return;
  }
  for (const Role& role : kRoles) {
    if (!series.In(role.collection)) continue;
    const auto [entry, is_new] = track_numbers_.try_emplace({role.name, series.worker},
                                                            static_cast<uint32_t>(tracks_.size()));
    if (is_new) tracks_.push_back({role.name, series.worker});
    destinations.push_back({&inbox_, entry->second});
  }
}

void ContextLog::Advance(const std::function<void(std::vector<uint64_t>&)>& list_needed) {
  for (const Row& row : inbox_) {
    Track& track = tracks_[row.member];
    const Sample& sample = row.sample;
    if (track.series != sample.series) {
      const bool is_better = track.series == nullptr ||
                             (sample.series->In(kPreferred) && !track.series->In(kPreferred));
      if (!is_better) continue;
      track.series = sample.series;
    }
    track.entries.push_back(
        {row.sequence, sample.series, {sample.step, sample.time, sample.value}});
    ++since_trim_;
  }
  inbox_.clear();
  if (since_trim_ < kEntriesBetweenTrims) return;

  since_trim_ = 0;
  std::vector<uint64_t> needed;
  list_needed(needed);
  std::ranges::sort(needed);
  for (Track& track : tracks_) {
    std::vector<Entry> kept;
    const std::vector<Entry>& all = track.entries;
    for (size_t i = 0; i < all.size(); ++i) {
      const auto next = std::ranges::lower_bound(needed, i == 0 ? 0 : all[i - 1].sequence);
      if (i + 1 == all.size() || (next != needed.end() && *next < all[i + 1].sequence)) {
        kept.push_back(all[i]);
      }
    }
    track.entries = std::move(kept);
  }
}

const ContextLog::Entry* ContextLog::Find(const Track& track, const Alert& alert,
                                          uint64_t sequence) {
  const auto after = std::ranges::upper_bound(track.entries, sequence, {}, &Entry::sequence);
  const Entry* before = after == track.entries.begin() ? nullptr : &*(after - 1);
  if (alert.step == kNoStep) {
    const bool recent = before != nullptr && (after != track.entries.end() ||
                                              alert.time - before->point.time < kStaleSeconds);
    return recent && IsKnown(alert.time) ? before : nullptr;
  }
  if (before != nullptr && before->point.step == alert.step) return before;
  return after != track.entries.end() && after->point.step == alert.step ? &*after : before;
}

std::vector<Reading> ContextLog::ReadingsFor(const Alert& alert, uint64_t sequence) const {
  std::vector<Reading> readings;
  for (const Role& role : kRoles) {
    const Entry* best = nullptr;
    for (const Track& track : tracks_) {
      const Entry* entry = track.role == role.name ? Find(track, alert, sequence) : nullptr;
      if (entry != nullptr && (best == nullptr || track.worker == alert.series.front().worker)) {
        best = entry;
      }
    }
    if (best != nullptr)
      readings.push_back({std::string(role.name), best->series->name, best->point});
  }
  return readings;
}

}  // namespace trainrules
