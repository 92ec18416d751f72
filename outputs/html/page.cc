#include "outputs/html/page.h"

#include <algorithm>
#include <array>
#include <set>

#include "outputs/html/page_json.h"
#include "outputs/html/page_text.h"
#include "outputs/json.h"

namespace trainrules {
namespace {

constexpr size_t kMostPageBytes = 2'900'000;
constexpr size_t kLineBytes = 2'200'000;
constexpr size_t kTimeBytes = 400'000;
constexpr size_t kMostAlerts = 100;
constexpr size_t kMostOffenders = 12;
constexpr size_t kMostRows = 200;

// The first of each rule in each run comes before any repeat, and then the gravest, so that a rule
// that flaps hides no other. Those that are chosen keep their order.
std::vector<const Alert*> ChooseAlerts(const Report& report) {
  std::map<std::pair<std::string, std::string>, size_t> counts;
  std::vector<std::tuple<bool, bool, int, const Alert*>> ranked;
  std::map<std::string_view, const Alert*> by_id;
  for (const Alert& alert : report.alerts) {
    by_id[alert.id] = &alert;
    const bool is_repeat = counts[{alert.run, alert.rule}]++ > 0 && alert.resolved;
    ranked.emplace_back(is_repeat, !alert.Fails(report.fail_on), -static_cast<int>(alert.severity),
                        &alert);
  }
  std::ranges::sort(ranked);
  std::set<const Alert*> chosen;
  for (const auto& entry : ranked) {
    // With its causes, or it would pass for a root cause.
    std::set<const Alert*> chain;
    for (const Alert* alert = std::get<const Alert*>(entry);
         alert != nullptr && !chosen.contains(alert) && chain.insert(alert).second;) {
      alert = by_id[alert->caused_by];
    }
    if (chosen.size() + chain.size() > kMostAlerts) break;
    chosen.merge(chain);
  }
  return {chosen.begin(), chosen.end()};
}

void WriteAlerts(const Report& report, std::span<const Alert* const> alerts, JsonWriter& json) {
  json.Key("severity_counts").Object([&] {
    for (const Severity severity : {Severity::kCritical, Severity::kWarning, Severity::kInfo}) {
      json.Key(NameOf(severity))
          .Count(std::ranges::count(report.alerts, severity, &Alert::severity));
    }
  });
  json.Key("alerts_count").Count(report.alerts.size());
  json.Key("alerts").Array(alerts, [&](const Alert* whole) {
    Alert alert = *whole;
    alert.series.resize(std::min(alert.series.size(), kMostOffenders));
    alert.also_in.resize(std::min(alert.also_in.size(), kMostOffenders));
    json.Object([&] {
      WriteAlert(alert, json.Key("alert"));
      json.Key("series_count").Count(whole->series.size());
      json.Key("fails").Boolean(alert.Fails(report.fail_on));
      json.Key("also_in").Strings(alert.also_in);
      if (!alert.waiver) return;
      json.Key("waiver").Object([&] {
        json.Key("reason").String(alert.waiver->reason);
        json.Key("expires").String(alert.waiver->expires);
      });
    });
  });
}

void WriteComparisons(std::vector<Comparison> comparisons, JsonWriter& json) {
  std::ranges::stable_partition(comparisons, &Comparison::offends);
  WriteFirst("comparisons", comparisons, kMostRows, json, [&](const Comparison& one) {
    json.Key("run").String(one.run);
    json.Key("rule").String(one.rule);
    WriteSeriesKeys(one.series, json);
    json.Key("figure").String(one.figure);
    json.Key("first_step").Step(one.first_step);
    json.Key("last_step").Step(one.last_step);
    WriteRounded(one.value, json.Key("value"));
    WriteRounded(one.baseline, json.Key("baseline"));
    WriteRounded(one.change, json.Key("change"));
    WriteRounded(one.low, json.Key("low"));
    WriteRounded(one.high, json.Key("high"));
    json.Key("offends").Boolean(one.offends);
  });
}

void WriteRules(const std::vector<RuleOutcome>& rules, JsonWriter& json) {
  constexpr std::array<std::string_view, 3> kStatuses = {"fired", "passed", "no_data"};
  WriteFirst("rules", rules, rules.size(), json, [&](const RuleOutcome& rule) {
    json.Key("name").String(rule.name);
    json.Key("status").String(kStatuses.at(static_cast<size_t>(rule.status)));
    json.Key("why").String(rule.why);
    json.Key("required").Boolean(rule.required);
    if (rule.status == RuleOutcome::Status::kNoData && rule.applies) {
      json.Key("needs").String(rule.needs);
    }
  });
}

void WriteInputs(const Report& report, JsonWriter& json) {
  RunOutcome total;
  for (const RunOutcome& run : report.runs) {
    total.series += run.series;
    total.samples += run.samples;
    total.last_step = std::max(total.last_step, run.last_step);
  }
  json.Key("runs_count").Count(report.runs.size());
  json.Key("series_count").Count(total.series);
  json.Key("samples_count").Count(total.samples);
  json.Key("last_step").Step(total.last_step);
  WriteFirst("sources", report.sources, kMostRows, json, [&](const Source& source) {
    json.Key("path").String(source.path);
    json.Key("format").String(source.format);
  });
  std::vector<Problem> problems = report.problems;
  std::ranges::stable_sort(problems, std::greater<>(), &Problem::kind);
  json.Key("problems_count").Count(problems.size());
  problems.resize(std::min(problems.size(), kMostRows));
  WriteProblems(problems, json);
}

// `thrift` divides the room that the charts have.
std::string PageData(const PageContent& content, size_t thrift) {
  constexpr std::array<std::string_view, 3> kPurposes = {"run", "profile", "live"};
  constexpr std::array<std::string_view, 3> kVerdicts = {"passed", "failed", "not_judged"};
  const Report& report = content.report;
  const std::vector<const Alert*> alerts = ChooseAlerts(report);
  const std::vector<const RunCharts*> runs = content.charts.Runs();
  JsonWriter json(JsonWriter::Layout::kOneLine);
  json.Object([&] {
    json.Key("version").String(content.version);
    json.Key("purpose").String(kPurposes.at(static_cast<size_t>(content.purpose)));
    json.Key("title").String(content.title);
    json.Key("verdict").String(kVerdicts.at(static_cast<size_t>(report.verdict)));
    json.Key("not_judged").Strings(report.not_judged);
    json.Key("baseline_runs")
        .Count(content.baseline != nullptr ? content.baseline->runs.size() : 0);
    WriteAlerts(report, alerts, json);
    WriteComparisons(report.comparisons, json);
    WriteRules(report.rules, json);
    WriteInputs(report, json);
    json.Key("runs").Array(runs, [&](const RunCharts* run) {
      const size_t parts = thrift * runs.size();
      json.Object([&] {
        json.Key("name").String(run->run());
        WriteLines(*run, alerts, content.baseline, kLineBytes / parts, json);
        WriteModelKeys(*run, json);
        WriteTimeKeys(*run, content.other_profile, kTimeBytes / parts, json);
      });
    });
  });
  return json.Take();
}

// In a script element only "<" can begin markup, and in JSON it occurs only inside strings.
std::string WithoutMarkup(std::string_view json) {
  std::string text;
  text.reserve(json.size());
  for (const char c : json) c == '<' ? text += "\\u003c" : text += c;
  return text;
}

}  // namespace

std::string ReportAsHtml(const PageContent& content) {
  constexpr size_t kMostThrift = 16;
  std::string page;
  for (size_t thrift = 1; thrift <= kMostThrift; thrift *= 2) {
    page = PageBeforeData();
    page.append(WithoutMarkup(PageData(content, thrift))).append(PageAfterData());
    if (page.size() <= kMostPageBytes) break;
  }
  return page;
}

}  // namespace trainrules
