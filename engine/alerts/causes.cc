#include "engine/alerts/causes.h"

#include <map>
#include <string_view>
#include <vector>

namespace trainrules {
namespace {

constexpr size_t kNone = SIZE_MAX;

bool Overlaps(const Finding& found_cause, const Finding& found_effect) {
  const Alert& cause = found_cause.alert;
  const Alert& effect = found_effect.alert;
  if (found_cause.restarts > found_effect.restarts) return false;
  if (found_cause.restarts < found_effect.restarts) return !cause.resolved;
  const bool lasted = !cause.resolved || cause.ended_by_restart;
  if (cause.step != kNoStep && effect.step != kNoStep) {
    return cause.since_step <= effect.step && (lasted || cause.resolved->step >= effect.since_step);
  }
  // Unknown times compare as false.
  return cause.since_time <= effect.time && (lasted || cause.resolved->time >= effect.since_time);
}

// What pages someone is not put under what pages nobody.
bool CanExplain(const Finding& cause, const Finding& effect) {
  return (cause.alert.severity > Severity::kInfo || effect.alert.severity == Severity::kInfo) &&
         Overlaps(cause, effect);
}

}  // namespace

void LinkCauses(std::span<Finding> alerts) {
  std::map<std::string_view, std::vector<size_t>> by_rule;
  for (size_t i = 0; i < alerts.size(); ++i) by_rule[alerts[i].rule->spec.name].push_back(i);
  std::vector<size_t> causes(alerts.size(), kNone);
  const auto follows_from = [&](size_t alert, size_t root) {
    while (alert != root && alert != kNone) alert = causes[alert];
    return alert == root;
  };
  const auto find_cause = [&](size_t effect, size_t before) {
    for (const SourceText& name : alerts[effect].rule->spec.causes) {
      for (const size_t cause : by_rule[name.text]) {
        if (cause < before && CanExplain(alerts[cause], alerts[effect]) &&
            !follows_from(cause, effect)) {
          return cause;
        }
      }
    }
    // What was only noted, and then turned out to be grave.
    for (const size_t cause : by_rule[alerts[effect].rule->spec.name]) {
      if (cause < before && alerts[cause].alert.severity > alerts[effect].alert.severity &&
          Overlaps(alerts[cause], alerts[effect]) && !follows_from(cause, effect)) {
        return cause;
      }
    }
    return kNone;
  };
  // Of two rules that name each other, the one that fired first is the cause.
  for (size_t i = 0; i < alerts.size(); ++i) causes[i] = find_cause(i, i);
  for (size_t i = 0; i < alerts.size(); ++i) {
    if (causes[i] == kNone) causes[i] = find_cause(i, alerts.size());
    if (causes[i] != kNone) alerts[i].alert.caused_by = alerts[causes[i]].alert.id;
  }
}

}  // namespace trainrules
