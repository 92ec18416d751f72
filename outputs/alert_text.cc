#include "outputs/alert_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <utility>

#include "model/format.h"
#include "model/text.h"
#include "outputs/provenance.h"
#include "outputs/sparkline.h"

namespace trainrules {
namespace {

constexpr size_t kIndent = 12;

std::string LocalTime(double seconds) {
  std::tm parts{};
  std::array<char, 64> text{};
  if (!(seconds > 0 && seconds < 1e11)) return "time " + FormatNumber(seconds);
  const auto whole = static_cast<std::time_t>(seconds);
  localtime_r(&whole, &parts);
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", &parts)};
}

// "step 12", or the time where there are no steps, or "".
std::string Moment(int64_t step, double time) {
  if (step != kNoStep) return fmt::format("step {}", step);
  return IsKnown(time) ? LocalTime(time) : "";
}

std::string Heading(const Alert& alert, const Terminal& terminal) {
  constexpr std::array<std::pair<std::string_view, Ink>, 3> kBadges = {
      {{"INFO", Ink::kBlue}, {"WARNING", Ink::kYellow}, {"CRITICAL", Ink::kRed}}};
  const auto& [badge, ink] = kBadges.at(static_cast<size_t>(alert.severity));
  std::string heading = terminal.Paint(ink, badge) + " " + terminal.Paint(Ink::kBold, alert.rule);
  if (const std::string moment = Moment(alert.step, alert.time); !moment.empty()) {
    heading += (alert.series.empty() ? " after " : " at ") + moment;
  }
  if (alert.step == kNoStep && !alert.context.readings.empty() &&
      alert.context.readings.front().point.step != kNoStep) {
    heading += fmt::format(", during step {}", alert.context.readings.front().point.step);
  }
  if (alert.run != ".") heading += " in run " + Printable(alert.run);
  return heading;
}

std::string Offenders(const Alert& alert) {
  constexpr size_t kMostNamed = 4;
  const std::vector<Series>& series = alert.series;
  if (series.empty()) return "";
  // The origin has already told the type and the device.
  const auto name = [&](const Series& one) {
    return alert.context.origin ? one.name : DisplayName(one);
  };
  std::vector<std::string> others;
  for (size_t i = 1; i < std::min(series.size(), kMostNamed); ++i) {
    others.push_back(name(series[i]));
  }
  std::string text = name(series.front());
  if (!others.empty()) text += "; also " + Join(others, ", ");
  if (series.size() > kMostNamed) text += fmt::format(" and {} more", series.size() - kMostNamed);
  return text;
}

std::string Course(const Alert& alert) {
  if (alert.series.empty()) return "";
  std::vector<std::string> parts;
  if (const std::string since = Moment(alert.since_step, alert.since_time); !since.empty()) {
    parts.push_back("began at " + since);
  }
  if (alert.context.last_good_step != kNoStep) {
    parts.push_back(fmt::format("last good step {}", alert.context.last_good_step));
  }
  if (!alert.resolved) {
    parts.emplace_back("did not recover");
  } else if (const std::string end = Moment(alert.resolved->step, alert.resolved->time);
             end.empty()) {
    parts.emplace_back("recovered");
  } else {
    parts.push_back((alert.ended_by_restart ? "the job restarted from " : "recovered at ") + end);
  }
  return Join(parts, "; ");
}

std::string History(const AlertContext& context, const Terminal& terminal) {
  const std::vector<Point>& points = context.history;
  const auto known = [](const Point& point) { return IsKnown(point.value); };
  const auto first = std::ranges::find_if(points, known);
  if (first == points.end()) return "";

  std::string values = FormatNumber(points.back().value);
  // Before a NaN, the last number says more than the first.
  const auto last_finite = std::find_if(points.rbegin(), points.rend(),
                                        [](const Point& point) { return IsFinite(point.value); });
  if (last_finite != points.rbegin() && last_finite != points.rend() && &*last_finite != &*first) {
    values = FormatNumber(last_finite->value) + " → " + values;
  }
  if (&*first != &points.back()) values = FormatNumber(first->value) + " → " + values;

  std::string range = context.shown == "value" ? "" : Printable(context.shown) + ", ";
  if (first->step != kNoStep) {
    range += first->step == points.back().step
                 ? fmt::format("step {}", first->step)
                 : fmt::format("steps {} to {}", first->step, points.back().step);
  } else if (IsKnown(first->time)) {
    range += "the last " + FormatDuration(std::round(points.back().time - first->time));
  } else {
    range += "the last " + FormatCount(static_cast<uint64_t>(points.end() - first), "point");
  }
  return fmt::format("{}  {}  {}", Sparkline({first, points.end()}), values,
                     terminal.Paint(Ink::kDim, "(" + range + ")"));
}

std::string Readings(const Alert& alert) {
  std::vector<std::string> parts;
  for (const Reading& reading : alert.context.readings) {
    parts.push_back(reading.name + " = " + FormatNumber(reading.point.value));
    if (alert.step != kNoStep && reading.point.step != kNoStep &&
        reading.point.step != alert.step) {
      parts.back() += fmt::format(" (step {})", reading.point.step);
    }
  }
  return Join(parts, ", ");
}

}  // namespace

std::string AlertAsText(const Alert& alert, std::span<const Alert* const> consequences,
                        const Terminal& terminal) {
  constexpr size_t kMostConsequences = 8;
  std::string text = Heading(alert, terminal) + "\n  " + Printable(alert.message) + "\n";
  const auto add_line = [&](std::string_view label, const std::string& content) {
    if (content.empty()) return;
    text += terminal.Paint(Ink::kDim, fmt::format("  {:<{}}", label, kIndent - 2)) + content + "\n";
  };
  if (const auto& origin = alert.context.origin) {
    add_line("origin", terminal.Wrap(OperationAsText(*origin), kIndent));
    std::string_view label = "stack";
    for (const std::string& line : StackAsLines(*origin, terminal)) {
      add_line(std::exchange(label, ""), line);
    }
  }
  add_line("where", terminal.Wrap(Offenders(alert), kIndent));
  add_line("when", terminal.Wrap(Course(alert), kIndent));
  if (!alert.context.origin || alert.context.history.size() > 1) {
    add_line("values", History(alert.context, terminal));
  }
  add_line("context", terminal.Wrap(Readings(alert), kIndent));
  for (size_t i = 0; i < std::min(consequences.size(), kMostConsequences); ++i) {
    add_line(i == 0 ? "led to" : "", Heading(*consequences[i], terminal));
    add_line("", "  " + terminal.Wrap(consequences[i]->message, kIndent + 2));
  }
  if (consequences.size() > kMostConsequences) {
    add_line("", fmt::format("and {} more", consequences.size() - kMostConsequences));
  }
  if (const auto& checkpoint = alert.context.checkpoint) {
    add_line("resume", fmt::format("{} (step {}) is the newest checkpoint from before it began",
                                   Printable(checkpoint->path), checkpoint->step));
  }
  if (alert.waiver) {
    add_line("waived", terminal.Wrap("until " + alert.waiver->expires + ": " + alert.waiver->reason,
                                     kIndent));
  }
  add_line("try", terminal.Wrap(alert.advice, kIndent));
  return text;
}

}  // namespace trainrules
