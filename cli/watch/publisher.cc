#include "cli/watch/publisher.h"

#include <algorithm>

#include "cli/causes_first.h"

namespace trainrules {

void Publisher::Update(std::span<const Alert> alerts, const std::set<std::string>& current,
                       double now, double grace) {
  for (const Alert& alert : alerts) ledger_.NotePublished(alert.id, alert.run);
  ledger_.Save();

  std::set<std::string_view> present;
  for (const Alert* alert : CausesFirst(alerts)) {
    present.insert(alert->id);
    if (resolved_.contains(alert->id)) continue;
    const auto [entry, is_new] = firing_.try_emplace(alert->id);
    Firing& firing = entry->second;
    const bool may_act = !firing.may_act && current.contains(alert->id);
    firing = {*alert, firing.may_act || may_act};
    if (is_new || may_act) {
      AlertChange change{*alert, AlertChange::State::kFiring, may_act};
      change.alert.resolved.reset();
      publish_(change);
    }
    if (alert->resolved) Resolve(*alert);
  }

  std::vector<Alert> lost;
  misses_any_ = false;
  for (auto& [id, firing] : firing_) {
    if (present.contains(id)) continue;
    misses_any_ = true;
    if (grace == kInfinity || !firing.missing_since) firing.missing_since = now;
    if (now - *firing.missing_since >= grace) lost.push_back(firing.alert);
  }
  for (Alert& alert : lost) {
    if (std::ranges::count(alerts, alert.run, &Alert::run) == 0) ledger_.Retire(alert.run);
    alert.resolved.emplace();
    Resolve(alert);
  }
}

void Publisher::Resolve(const Alert& alert) {
  constexpr size_t kMostRecent = 20;
  publish_({alert, AlertChange::State::kResolved});
  resolved_.insert(alert.id);
  recent_.push_back(alert);
  if (recent_.size() > kMostRecent) recent_.pop_front();
  firing_.erase(alert.id);
}

void Publisher::AddTo(WatchStatus& status) const {
  for (const auto& [id, firing] : firing_) status.firing.push_back(firing.alert);
  std::ranges::sort(status.firing, {},
                    [](const Alert& alert) { return std::tie(alert.run, alert.step, alert.id); });
  status.recent.assign(recent_.begin(), recent_.end());
}

}  // namespace trainrules
