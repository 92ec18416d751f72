#include "engine/alerts/alert_book.h"

#include "engine/alerts/threshold.h"

namespace trainrules {

void AlertBook::Apply(Transition transition) {
  const Sample& sample = transition.row.sample;
  const std::pair offender(transition.source, sample.series);
  if (transition.kind == Transition::Kind::kFired) {
    firing_[offender] = {FindOrOpen(transition), transition.row.member};
    Entry& entry = entries_[firing_[offender].entry];
    ++entry.firing;
    if (entry.members.insert(sample.series).second) entry.alert.series.push_back(*sample.series);
    return;
  }

  const auto found = firing_.extract(offender);
  if (found.empty()) return;
  Entry& entry = entries_[found.mapped().entry];
  // A restart ends the episode for all, since a worker that died will never report a recovery.
  const bool restarted = transition.kind == Transition::Kind::kRestarted;
  const bool ends = --entry.firing == 0 || restarted;
  if (!ends || entry.alert.resolved || entries_.size() >= kMostAlerts) return;
  entry.alert.resolved = Point{sample.step, sample.time};
  entry.alert.ended_by_restart = restarted;
  open_.erase(entry.alert.severity);
}

size_t AlertBook::FindOrOpen(Transition& transition) {
  // A graver offence gets its own alert, so that it is not hidden in one that pages nobody.
  const Severity severity = transition.source->severity;
  if (!open_.empty() && open_.begin()->first >= severity) return open_.begin()->second;

  const Row& row = transition.row;
  transition.context.threshold = FindThreshold(*transition.source, transition.node_values);

  const uint64_t episode = episodes_[row.restarts]++;
  entries_.push_back({{.id = AlertId(run_, rule_, row.restarts, episode),
                       .rule = rule_,
                       .run = run_,
                       .severity = severity,
                       .step = row.sample.step,
                       .since_step = transition.onset.step,
                       .time = row.sample.time,
                       .since_time = transition.onset.time,
                       .message = std::move(transition.message),
                       .advice = std::move(transition.advice),
                       .context = std::move(transition.context)},
                      row.sequence,
                      row.restarts,
                      episode});
  return open_[severity] = entries_.size() - 1;
}

}  // namespace trainrules
