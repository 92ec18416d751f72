#include "cli/config/waivers.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "cli/config/builtins.h"

namespace trainrules {
namespace {

namespace chrono = std::chrono;

std::string Today() {
  const chrono::year_month_day day(chrono::floor<chrono::days>(chrono::system_clock::now()));
  return fmt::format("{:04}-{:02}-{:02}", int{day.year()}, unsigned{day.month()},
                     unsigned{day.day()});
}

bool IsDate(const std::string& text) {
  std::string form = text;
  std::ranges::replace_if(form, IsDigit, '0');
  if (form != "0000-00-00") return false;
  return (chrono::year(std::stoi(text)) / std::stoi(text.substr(5)) / std::stoi(text.substr(8)))
      .ok();
}

bool Fits(const std::vector<std::string>& globs, std::string_view text) {
  return globs.empty() ||
         std::ranges::any_of(globs, [&](const std::string& one) { return GlobMatches(one, text); });
}

bool Covers(const Waiver& waiver, const Alert& alert) {
  const auto fits = [&](const Series& series) {
    return Fits(waiver.series, series.name) ||
           (!series.label.empty() && Fits(waiver.series, series.label));
  };
  return waiver.rule == alert.rule && Fits(waiver.runs, alert.run) &&
         (waiver.series.empty() || !alert.series.empty()) &&
         std::ranges::all_of(alert.series, fits);
}

}  // namespace

void ReadWaivers(const Yaml& yaml, Config& config) {
  std::vector<std::string> rules = BuiltinRuleNames();
  for (const Rule& rule : config.rules) rules.push_back(rule.spec.name);
  for (const Yaml& entry : yaml.Items()) {
    entry.AllowKeys({"rule", "series", "runs", "reason", "expires"});
    const Yaml& rule = entry.Require("rule", "say which rule: rule: loss_regression");
    const Yaml& reason = entry.Require("reason", "say why these alerts are accepted");
    const Yaml& expires = entry.Require("expires", "give its last day: expires: " + Today());
    if (std::ranges::count(rules, rule.Text()) == 0) {
      rule.Fail("there is no rule '" + rule.Text() + "'", Suggest(rule.Text(), rules));
    }
    if (Trim(reason.Text()).empty()) reason.Fail("the reason is empty");
    if (!IsDate(expires.Text())) expires.Fail("this is no date", "write it as " + Today());
    if (expires.Text() < Today()) {
      config.warnings.emplace_back(expires.source.origin, 0,
                                   "this waiver has expired, so its alerts count again");
    }
    Waiver& waiver = config.waivers.emplace_back(Waiver{.rule = rule.Text(),
                                                        .reason = std::string(Trim(reason.Text())),
                                                        .expires = expires.Text()});
    if (const Yaml* series = entry.Find("series")) waiver.series = series->Texts();
    if (const Yaml* runs = entry.Find("runs")) waiver.runs = runs->Texts();
  }
}

void ApplyWaivers(std::span<const Waiver> waivers, std::span<Alert> alerts) {
  if (waivers.empty()) return;
  const std::string today = Today();
  std::set<std::string_view> waived;
  for (Alert& alert : alerts) {
    const auto waiver = std::ranges::find_if(
        waivers, [&](const Waiver& one) { return one.expires >= today && Covers(one, alert); });
    if (waiver == waivers.end()) continue;
    alert.waiver = *waiver;
    waived.insert(alert.id);
  }
  // What still counts must not be folded away under what does not.
  for (Alert& alert : alerts) {
    if (!alert.waiver && waived.contains(alert.caused_by)) alert.caused_by.clear();
  }
}

void NoteExpiredWaivers(std::span<const Waiver> waivers, Report& report) {
  for (Alert& alert : report.alerts) {
    const auto covers = [&](const Waiver& one) { return Covers(one, alert); };
    if (const auto old = std::ranges::find_if(waivers, covers);
        !alert.waiver && old != waivers.end()) {
      alert.message += " (its waiver expired on " + old->expires + ")";
    }
  }
}

}  // namespace trainrules
