#include "outputs/ci/summary.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainrules {

std::vector<const Alert*> WorstFirst(const Report& report) {
  std::vector<const Alert*> alerts;
  alerts.reserve(report.alerts.size());
  for (const Alert& alert : report.alerts) alerts.push_back(&alert);
  std::ranges::stable_sort(alerts, std::greater<>(), [&](const Alert* alert) {
    return std::tuple(alert->Fails(report.fail_on), alert->caused_by.empty(), alert->severity);
  });
  return alerts;
}

std::string Title(const Alert& alert) {
  return alert.rule + (alert.step == kNoStep ? "" : fmt::format(" at step {}", alert.step)) +
         (alert.run == "." ? "" : " in run " + alert.run);
}

std::string Describe(const Waiver& waiver) {
  return fmt::format("waived until {}: {}", waiver.expires, waiver.reason);
}

}  // namespace trainrules
