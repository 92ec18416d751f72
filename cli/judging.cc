#include "cli/judging.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/config/builtins.h"
#include "cli/config/waivers.h"
#include "cli/repeated_alerts.h"
#include "cli/rollback.h"
#include "cli/unread_runs.h"
#include "engine/judge.h"
#include "model/baseline.h"
#include "model/format.h"
#include "outputs/html/run_charts.h"
#include "outputs/report_text.h"

namespace trainrules {
namespace {

using Status = RuleOutcome::Status;

// A rule's outcome over all runs is its best in any of them.
RuleOutcome SumUp(const Rule& rule, size_t index, const std::vector<Judgement>& judgements,
                  const std::vector<Alert>& alerts) {
  RuleOutcome total{.name = rule.spec.name,
                    .required = rule.spec.required,
                    .why = "nothing was read",
                    .needs = rule.spec.needs};
  size_t runs_without_data = 0;
  for (const Judgement& judgement : judgements) {
    const RuleOutcome& outcome = judgement.rules[index];
    if (outcome.status == Status::kNoData) {
      if (runs_without_data++ == 0 || (total.series == 0 && outcome.series > 0)) {
        total.why = outcome.why;
        total.applies = outcome.applies;
      }
    }
    total.status = std::min(total.status, outcome.status);
    total.series += outcome.series;
    total.evaluations += outcome.evaluations;
  }
  if (total.status == Status::kNoData) return total;

  const auto count = static_cast<uint64_t>(std::ranges::count(alerts, total.name, &Alert::rule));
  total.why = fmt::format("{} on {}", count == 0 ? "no alert" : FormatCount(count, "alert"),
                          FormatCount(total.series, "series", "series"));
  if (runs_without_data > 0) {
    total.why += fmt::format("; no data in {} of {} runs", runs_without_data, judgements.size());
  }
  return total;
}

bool AnyRead(const std::vector<Judgement>& judgements) {
  return std::ranges::any_of(judgements, [](const Judgement& one) { return one.run.samples > 0; });
}

// Whether a baseline was given, and no rule could make use of it.
bool LeftBaselineUnused(const Config& config, const std::vector<RuleOutcome>& rules) {
  for (size_t i = 0; i < config.rules.size() && config.baseline; ++i) {
    if (rules[i].status != Status::kNoData && config.rules[i].ReadsBaseline()) return false;
  }
  return config.baseline != nullptr;
}

// Gives each run the verdict that it would have by itself.
void ConcludeRuns(const Config& config, const std::vector<Judgement>& judgements, Report& report) {
  std::set<std::string_view> failed;
  for (const Alert& alert : report.alerts) {
    if (!alert.Fails(config.fail_on)) continue;
    failed.insert(alert.run);
    failed.insert(alert.also_in.begin(), alert.also_in.end());
  }
  for (size_t i = 0; i < judgements.size(); ++i) {
    RunOutcome& run = report.runs[i];
    bool had_enough = run.judged && !LeftBaselineUnused(config, judgements[i].rules);
    for (size_t rule = 0; rule < config.rules.size() && had_enough; ++rule) {
      had_enough =
          !config.rules[rule].spec.required || judgements[i].rules[rule].status != Status::kNoData;
    }
    run.verdict = had_enough ? Verdict::kPassed : Verdict::kNotJudged;
    if (failed.contains(run.name)) run.verdict = Verdict::kFailed;
  }
}

void Conclude(const Config& config, bool read_anything, Report& report) {
  if (!read_anything) {
    if (!report.sources.empty())
      report.not_judged.emplace_back("the files hold no readable values");
  } else if (config.rules.empty()) {
    report.not_judged.emplace_back("the config leaves no rule switched on");
  } else if (std::ranges::none_of(report.runs, &RunOutcome::judged)) {
    report.not_judged.emplace_back("no rule had enough data");
  } else {
    for (const RuleOutcome& rule : report.rules) {
      if (!rule.required || rule.status != Status::kNoData) continue;
      report.not_judged.push_back("the required rule " + rule.name + " had no data");
    }
    if (LeftBaselineUnused(config, report.rules)) {
      report.not_judged.emplace_back("nothing could be compared with the baseline");
    }
  }
  const auto fails = [&](const Alert& alert) { return alert.Fails(config.fail_on); };
  if (std::ranges::any_of(report.alerts, fails)) {
    report.verdict = Verdict::kFailed;
  } else {
    report.verdict = report.not_judged.empty() ? Verdict::kPassed : Verdict::kNotJudged;
  }
}

}  // namespace

std::optional<Alert> DamageAlert(const Config& config, const std::string& run,
                                 std::vector<Problem> problems) {
  std::erase_if(problems, [](const Problem& p) { return p.kind != Problem::Kind::kDamage; });
  if (problems.empty() || !config.damaged_input) return std::nullopt;
  const CaseSpec& rule = *config.damaged_input;
  const Problem& first = problems.front();
  std::string message = Describe(first);
  if (problems.size() > 1) message += fmt::format(" (and {} more)", problems.size() - 1);
  return Alert{.id = AlertId(run, kDamagedInput, 0, 0),
               .rule = std::string(kDamagedInput),
               .run = run,
               .severity = rule.severity,
               .step = first.step,
               .since_step = first.step,
               .message = std::move(message),
               .advice = rule.advice.value_or(SourceText()).text};
}

JudgedRun JudgeRun(const Config& config, Pipeline& pipeline, const RunPlan& run,
                   RunCharts* charts) {
  SeriesTable series = pipeline.NewSeriesTable([&config, charts](Series& one) {
    DeclareNeeds(config.rules, one);
    if (charts != nullptr) DeclareChartNeeds(one);
  });
  Judge judge(config.rules, run.name);
  if (charts != nullptr) judge.TraceTo(*charts);
  if (ThreadPool& pool = pipeline.pool(); pipeline.found().runs.size() < pool.jobs()) {
    judge.SpreadWith(std::bind_front(&ThreadPool::ParallelFor, &pool));
  }
  pipeline.Read(run, series, [&](std::span<const Sample> samples) {
    if (charts != nullptr) charts->Add(samples);
    judge.Feed(samples);
  });
  return {judge.Finish(), pipeline.ProblemsOf(run)};
}

Report SumUpRuns(const Config& config, const Discovery& found, std::vector<JudgedRun> judged) {
  std::vector<Judgement> judgements;
  judgements.reserve(judged.size());
  for (JudgedRun& run : judged) judgements.push_back(std::move(run.judgement));

  // Files of which nothing at all can be read are no bad run, but no run to judge.
  const bool read_anything = AnyRead(judgements);
  std::vector<Alert> alerts;
  std::vector<Problem> problems = found.notes;
  for (size_t i = 0; i < judged.size(); ++i) {
    std::ranges::move(judgements[i].alerts, std::back_inserter(alerts));
    auto damage = DamageAlert(config, found.runs[i].name, judged[i].problems);
    if (damage && read_anything) alerts.push_back(std::move(*damage));
    std::ranges::move(judged[i].problems, std::back_inserter(problems));
  }
  SortAndDropRepeats(problems);
  AddCheckpoints(found.runs, alerts);
  FoldRepeatedAlerts(found.runs, alerts);
  return MakeReport(config, found, judgements, std::move(alerts), std::move(problems));
}

Report JudgeRuns(const Config& config, Pipeline& pipeline) {
  const std::vector<RunPlan>& runs = pipeline.found().runs;
  std::vector<JudgedRun> judged(runs.size());
  pipeline.pool().ParallelFor(runs.size(),
                              [&](size_t i) { judged[i] = JudgeRun(config, pipeline, runs[i]); });
  return SumUpRuns(config, pipeline.found(), std::move(judged));
}

Report MakeReport(const Config& config, const Discovery& found,
                  const std::vector<Judgement>& judgements, std::vector<Alert> alerts,
                  std::vector<Problem> problems) {
  Report report{.sources = found.sources,
                .alerts = std::move(alerts),
                .problems = std::move(problems),
                .not_judged = FailuresOf(found),
                .fail_on = config.fail_on,
                .baseline_runs = config.baseline ? config.baseline->runs.size() : 0};
  std::ranges::move(UnreadRuns(found), std::back_inserter(report.not_judged));
  ApplyWaivers(config.waivers, report.alerts);
  NoteExpiredWaivers(config.waivers, report);
  for (const Judgement& judgement : judgements) {
    std::ranges::copy(judgement.comparisons, std::back_inserter(report.comparisons));
    report.runs.push_back(judgement.run);
    for (const std::string& note : judgement.notes) {
      report.problems.push_back({Problem::Kind::kNote, judgement.run.name, std::nullopt, note});
    }
  }
  const auto damaged_runs = std::ranges::count(report.alerts, kDamagedInput, &Alert::rule);
  for (size_t i = 0; i < config.rules.size(); ++i) {
    report.rules.push_back(SumUp(config.rules[i], i, judgements, report.alerts));
  }
  if (damaged_runs > 0) {
    report.rules.push_back({.name = std::string(kDamagedInput),
                            .status = Status::kFired,
                            .why = "damage in " + FormatCount(damaged_runs, "run")});
  }
  ConcludeRuns(config, judgements, report);
  Conclude(config, AnyRead(judgements), report);
  return report;
}

}  // namespace trainrules
