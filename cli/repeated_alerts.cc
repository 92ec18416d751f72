#include "cli/repeated_alerts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "cli/run_identity.h"
#include "engine/names.h"
#include "model/text.h"

namespace trainrules {
namespace {

constexpr double kClockSlackSeconds = 30;
constexpr size_t kTellingValues = 3;

// The same for "Loss/train", "train_loss_step" and "loss".
std::string MetricOf(const Series& series) {
  std::string metric = series.device + (series.mode == Mode::kEval ? " eval" : "");
  constexpr std::string_view kIgnored = " train training step epoch val valid validation eval ";
  std::istringstream words(NameAsWords(series.name));
  for (std::string word; words >> word;) {
    if (kIgnored.find(" " + word + " ") == std::string_view::npos) metric += " " + word;
  }
  return metric;
}

std::set<std::string> MetricsOf(const Alert& alert) {
  std::set<std::string> metrics;
  for (const Series& series : alert.series) metrics.insert(MetricOf(series));
  return metrics;
}

// One log may hold a float32, and another the number as it was printed.
bool IsSameValue(double a, double b) {
  if (!IsFinite(a) || !IsFinite(b)) return IsFinite(a) == IsFinite(b);
  const auto is_rounded = [](double printed, double exact) {
    constexpr std::array kScales = {1e2, 1e3, 1e4, 1e5, 1e6};
    return std::ranges::any_of(kScales, [&](double scale) {
      return std::abs(printed * scale - std::round(exact * scale)) < 1e-3;
    });
  };
  return std::abs(a - b) <= 1e-3 * std::abs(a) || is_rounded(a, b) || is_rounded(b, a);
}

bool AreAtOtherTimes(const Alert& a, const Alert& b) {
  const auto ends_before = [](const Alert& first, const Alert& second) {
    const std::vector<Point>& points = second.context.history;
    return !points.empty() && first.time + kClockSlackSeconds < points.front().time;
  };
  return ends_before(a, b) || ends_before(b, a);
}

// Whatever the loggers call the metric, and however they count steps.
bool EndInSameValues(const std::vector<Point>& a, const std::vector<Point>& b) {
  std::set<double> values;
  for (auto x = a.rbegin(), y = b.rbegin(); x != a.rend() && y != b.rend(); ++x, ++y) {
    if (!IsSameValue(x->value, y->value)) return false;
    if (IsFinite(x->value)) values.insert(x->value);
  }
  return values.size() >= kTellingValues;
}

// The number of steps at which both have the same finite value. Empty if they differ at any.
std::optional<size_t> CountAgreement(const std::vector<Point>& a, const std::vector<Point>& b) {
  size_t count = 0;
  for (const Point& point : a) {
    const auto other = std::ranges::find(b, point.step, &Point::step);
    if (other == b.end()) continue;
    if (!IsSameValue(point.value, other->value)) return std::nullopt;
    count += IsFinite(point.value) ? 1 : 0;
  }
  return count;
}

// A log with fewer points sees the fault later, but cannot be good after it began.
bool BeginTogether(const Alert& a, const Alert& b) {
  return a.since_step != kNoStep && b.since_step != kNoStep &&
         a.context.last_good_step < b.since_step && b.context.last_good_step < a.since_step;
}

bool EndsBefore(const Alert& first, const Alert& second) {
  return first.resolved && first.resolved->step <= second.since_step;
}

bool IsSameEpisode(const Alert& a, const Alert& b) {
  if (a.rule != b.rule || a.severity != b.severity || AreAtOtherTimes(a, b)) return false;
  const bool show_the_same = a.context.shown == b.context.shown;
  if (show_the_same && EndInSameValues(a.context.history, b.context.history)) return true;

  const std::set<std::string> metrics = MetricsOf(a);
  const std::set<std::string> others = MetricsOf(b);
  if (std::ranges::none_of(metrics, [&](const auto& one) { return others.contains(one); })) {
    return false;
  }
  if (a.step == kNoStep || b.step == kNoStep) {
    return a.step == b.step && std::abs(a.since_time - b.since_time) <= kClockSlackSeconds;
  }
  if (!show_the_same || MetricOf(a.series.front()) != MetricOf(b.series.front())) {
    return BeginTogether(a, b);
  }
  const std::optional<size_t> agreeing = CountAgreement(a.context.history, b.context.history);
  return agreeing && (BeginTogether(a, b) ||
                      (*agreeing >= kTellingValues && !EndsBefore(a, b) && !EndsBefore(b, a)));
}

struct Copy {
  Alert* alert = nullptr;
  const RunIdentity* run = nullptr;
};
// At most one alert of any run.
using Episode = std::vector<Copy>;

struct RunAlerts {
  RunIdentity identity;
  std::vector<Alert*> alerts;
  std::vector<Episode> episodes;  // Those that were first seen in this run.
};

Episode* FindEpisode(const Copy& copy, const std::vector<RunAlerts*>& related) {
  const auto is_related = [&](const Copy& other) { return other.run->MayBeSameJob(*copy.run); };
  for (RunAlerts* run : related) {
    for (Episode& episode : run->episodes) {
      if (IsSameEpisode(*episode.front().alert, *copy.alert) &&
          std::ranges::all_of(episode, is_related)) {
        return &episode;
      }
    }
  }
  return nullptr;
}

// Runs whose paths tell the most come first, so that each experiment keeps an alert in its name.
std::vector<RunAlerts> GroupByRun(const std::vector<RunPlan>& runs, std::vector<Alert>& alerts) {
  std::map<std::string, std::vector<Alert*>> by_name;
  for (Alert& alert : alerts) {
    // Damage is a matter of one file, and has no series.
    if (!alert.series.empty()) by_name[alert.run].push_back(&alert);
  }
  std::vector<RunAlerts> groups;
  for (const RunPlan& run : runs) {
    if (by_name.contains(run.name)) groups.push_back({RunIdentity(run), by_name[run.name]});
  }
  std::stable_sort(groups.begin(), groups.end(), [](const RunAlerts& a, const RunAlerts& b) {
    return a.identity.name_count() > b.identity.name_count();
  });
  return groups;
}

// Adds the id of each alert that goes, with that of the one that stays.
void Fold(const Episode& episode, const std::set<std::string>& published,
          std::map<std::string, std::string>& replaced) {
  Alert* kept = episode.front().alert;
  for (const Copy& copy : episode) {
    if (copy.alert->step < kept->step && BeginTogether(*copy.alert, *kept)) kept = copy.alert;
  }
  for (const Copy& copy : episode) {
    if (published.contains(copy.alert->id) && !published.contains(kept->id)) kept = copy.alert;
  }
  std::vector<std::string> other_runs;
  for (const Copy& copy : episode) {
    if (copy.alert == kept) continue;
    const std::set<std::string> metrics = MetricsOf(*kept);
    std::ranges::copy_if(copy.alert->series, std::back_inserter(kept->series),
                         [&](const Series& one) { return !metrics.contains(MetricOf(one)); });
    other_runs.push_back("'" + copy.alert->run + "'");
    kept->also_in.push_back(copy.alert->run);
    replaced[copy.alert->id] = kept->id;
  }
  if (!other_runs.empty()) kept->message += " (also logged in " + Join(other_runs, ", ") + ")";
}

}  // namespace

void FoldRepeatedAlerts(const std::vector<RunPlan>& runs, std::vector<Alert>& alerts,
                        const std::set<std::string>& published) {
  std::vector<RunAlerts> groups = GroupByRun(runs, alerts);
  for (auto run = groups.begin(); run != groups.end(); ++run) {
    std::vector<RunAlerts*> related;
    for (auto earlier = groups.begin(); earlier != run; ++earlier) {
      if (earlier->identity.MayBeSameJob(run->identity)) related.push_back(&*earlier);
    }
    for (Alert* alert : run->alerts) {
      const Copy copy{alert, &run->identity};
      Episode* episode = FindEpisode(copy, related);
      (episode != nullptr ? *episode : run->episodes.emplace_back()).push_back(copy);
    }
  }

  std::map<std::string, std::string> replaced;
  for (const RunAlerts& run : groups) {
    for (const Episode& episode : run.episodes) Fold(episode, published, replaced);
  }
  std::erase_if(alerts, [&](const Alert& alert) { return replaced.contains(alert.id); });
  for (Alert& alert : alerts) {
    if (const auto cause = replaced.find(alert.caused_by); cause != replaced.end()) {
      alert.caused_by = cause->second;
    }
  }
}

}  // namespace trainrules
