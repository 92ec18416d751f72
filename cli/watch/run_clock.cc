#include "cli/watch/run_clock.h"

#include <algorithm>
#include <utility>

namespace trainrules {

RunClock::RunClock(std::shared_ptr<const std::vector<Rule>> rules, const std::string& run,
                   double since, Headway headway)
    : rules_(std::move(rules)), clock_(*rules_, run, since, std::move(headway)) {}

bool RunClock::Refresh(const std::string& name_for_ids) {
  const uint64_t transitions = clock_.judge().transitions();
  if (std::exchange(transitions_, transitions) == transitions) return false;
  alerts_.clear();
  for (Finding& finding : clock_.judge().Findings()) {
    Alert& alert = alerts_.emplace_back(std::move(finding.alert));
    ids_.try_emplace(alert.id,
                     AlertId(name_for_ids, alert.rule, static_cast<uint64_t>(alert.severity),
                             clock_.headway().samples));
  }
  for (Alert& alert : alerts_) {
    alert.id = ids_[alert.id];
    if (!alert.caused_by.empty()) alert.caused_by = ids_[alert.caused_by];
  }
  return true;
}

bool RunClock::IsFiring() const {
  return std::ranges::any_of(alerts_, [](const Alert& alert) { return !alert.resolved; });
}

}  // namespace trainrules
