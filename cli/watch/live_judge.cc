#include "cli/watch/live_judge.h"

namespace trainrules {
namespace {

// A job that is traced all the time never stops delivering them.
constexpr size_t kMostProfiles = 256;

std::shared_ptr<SeriesTable> NewSeriesTable(std::shared_ptr<const Config> config,
                                            bool keeps_charts) {
  return std::make_shared<SeriesTable>([config = std::move(config), keeps_charts](Series& series) {
    config->names.Place(series);
    series.needs_statistics = false;
    DeclareNeeds(config->rules, series);
    if (keeps_charts) DeclareChartNeeds(series);
  });
}

}  // namespace

LiveJudge::LiveJudge(std::shared_ptr<const Config> config, const RunPlan& plan,
                     std::shared_ptr<FollowContext> context, bool keeps_charts)
    : config_(std::move(config)),
      files_(plan, NewSeriesTable(config_, keeps_charts), std::move(context)),
      charts_(keeps_charts ? std::make_shared<RunCharts>(plan.name) : nullptr),
      judge_(config_->rules, plan.name) {
  if (charts_) judge_.TraceTo(*charts_);
}

Headway LiveJudge::headway() const {
  Headway headway = pace_.headway();
  headway.has_ended = headway.has_ended || files_.says_ended();
  return headway;
}

bool LiveJudge::IsCheap() const { return work_seconds_ < 0.15 && bytes_ < 64 << 20; }

double LiveJudge::Pump(double now) { return files_.Pump(now, *this); }

void LiveJudge::OnSamples(std::span<const Sample> samples) {
  const double start = SteadySeconds();
  pace_.Observe(samples);
  if (charts_) charts_->Add(samples);
  judge_.Feed(samples);
  work_seconds_ += SteadySeconds() - start;
}

void LiveJudge::OnBatch(const Batch& batch) {
  problems_.insert(problems_.end(), batch.problems.begin(), batch.problems.end());
  bytes_ += batch.bytes;
  if (!charts_) return;
  for (const auto& profile : batch.profiles) charts_->Add(profile);
  charts_->KeepNewestProfiles(kMostProfiles);
}

}  // namespace trainrules
