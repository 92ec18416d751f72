#include "cli/judging.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/config/builtins.h"
#include "cli/repeated_alerts.h"
#include "cli/rollback.h"
#include "engine/judge.h"
#include "model/format.h"
#include "outputs/report_text.h"

namespace trainrules {
namespace {

using Status = RuleOutcome::Status;

// One alert for all the damage in a run.
std::optional<Alert> DamageAlert(const CaseSpec& rule, const std::string& run,
                                 std::vector<Problem> problems) {
  std::erase_if(problems, [](const Problem& p) { return p.kind != Problem::Kind::kDamage; });
  if (problems.empty()) return std::nullopt;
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
  }
  const auto fails = [&](const Alert& alert) {
    return config.fail_on && alert.severity >= *config.fail_on;
  };
  if (std::ranges::any_of(report.alerts, fails)) {
    report.verdict = Verdict::kFailed;
  } else {
    report.verdict = report.not_judged.empty() ? Verdict::kPassed : Verdict::kNotJudged;
  }
}

}  // namespace

Report JudgeRuns(const Config& config, Pipeline& pipeline) {
  const std::vector<RunPlan>& runs = pipeline.found().runs;
  std::vector<Judgement> judgements(runs.size());
  ThreadPool& pool = pipeline.pool();
  // Where runs are enough to keep the threads busy, each is judged on one.
  const Threads threads{runs.size() < pool.jobs() ? pool.jobs() : 1,
                        std::bind_front(&ThreadPool::ParallelFor, &pool)};
  pool.ParallelFor(runs.size(), [&](size_t i) {
    SeriesTable series =
        pipeline.NewSeriesTable([&config](Series& one) { DeclareNeeds(config.rules, one); });
    Judge judge(config.rules, runs[i].name, threads);
    pipeline.Read(runs[i], series, [&](std::span<const Sample> samples) { judge.Feed(samples); });
    judgements[i] = judge.Finish();
  });

  Report report{.sources = pipeline.found().sources,
                .problems = pipeline.AllProblems(),
                .not_judged = pipeline.Failures()};
  // Files of which nothing at all can be read are no bad run, but no run to judge.
  const bool read_anything =
      std::ranges::any_of(judgements, [](const Judgement& one) { return one.run.samples > 0; });
  uint64_t damaged_runs = 0;
  for (size_t i = 0; i < runs.size(); ++i) {
    Judgement& judgement = judgements[i];
    report.runs.push_back(judgement.run);
    std::ranges::move(judgement.alerts, std::back_inserter(report.alerts));
    for (std::string& note : judgement.notes) {
      report.problems.push_back(
          {Problem::Kind::kNote, runs[i].name, std::nullopt, std::move(note)});
    }
    if (!config.damaged_input || !read_anything) continue;
    if (auto alert =
            DamageAlert(*config.damaged_input, runs[i].name, pipeline.ProblemsOf(runs[i]))) {
      report.alerts.push_back(std::move(*alert));
      ++damaged_runs;
    }
  }
  AddCheckpoints(runs, report.alerts);
  FoldRepeatedAlerts(runs, report.alerts);
  for (size_t i = 0; i < config.rules.size(); ++i) {
    report.rules.push_back(SumUp(config.rules[i], i, judgements, report.alerts));
  }
  if (damaged_runs > 0) {
    report.rules.push_back({.name = std::string(kDamagedInput),
                            .status = Status::kFired,
                            .why = "damage in " + FormatCount(damaged_runs, "run")});
  }
  Conclude(config, read_anything, report);
  return report;
}

}  // namespace trainrules
