#include "cli/init/survey.h"

#include <mutex>

#include "engine/judge.h"

namespace trainrules {

Survey SurveyData(const Config& config, Pipeline& pipeline) {
  const std::vector<RunPlan>& runs = pipeline.found().runs;
  Survey survey{.runs = runs.size()};
  for (const Source& source : pipeline.found().sources) survey.formats.insert(source.format);

  std::mutex mutex;
  pipeline.pool().ParallelFor(runs.size(), [&](size_t run) {
    SeriesTable table =
        pipeline.NewSeriesTable([&](Series& series) { DeclareNeeds(config.rules, series); });
    Judge judge(config.rules, runs[run].name);
    std::vector<const Series*> by_index;
    pipeline.Read(runs[run], table, [&](std::span<const Sample> samples) {
      judge.Feed(samples);
      for (const Sample& sample : samples) {
        if (sample.series->index >= by_index.size()) by_index.resize(sample.series->index + 1);
        by_index[sample.series->index] = sample.series;
      }
    });
    const Judgement judgement = judge.Finish();
    std::erase(by_index, nullptr);

    const std::scoped_lock lock(mutex);
    for (const Series* series : by_index) {
      if (series->kind == Kind::kScalar) survey.scalars.insert(series->name);
      for (const std::string& collection : series->collections) {
        survey.names_by_collection[collection].insert(series->name);
      }
    }
    for (size_t i = 0; i < config.rules.size(); ++i) {
      const RuleOutcome::Status status = judgement.rules[i].status;
      const std::string& name = config.rules[i].spec.name;
      if (status != RuleOutcome::Status::kNoData) survey.rules_with_data.insert(name);
      if (status == RuleOutcome::Status::kFired) survey.fired_rules.insert(name);
    }
  });
  return survey;
}

}  // namespace trainrules
