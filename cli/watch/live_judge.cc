#include "cli/watch/live_judge.h"

namespace trainrules {
namespace {

std::shared_ptr<SeriesTable> NewSeriesTable(std::shared_ptr<const Config> config) {
  return std::make_shared<SeriesTable>([config = std::move(config)](Series& series) {
    config->names.Place(series);
    series.needs_statistics = false;
    DeclareNeeds(config->rules, series);
  });
}

}  // namespace

LiveJudge::LiveJudge(std::shared_ptr<const Config> config, const RunPlan& plan,
                     std::shared_ptr<FollowContext> context)
    : config_(std::move(config)),
      files_(plan, NewSeriesTable(config_), std::move(context)),
      judge_(config_->rules, plan.name) {}

Headway LiveJudge::headway() const {
  Headway headway = pace_.headway();
  headway.has_ended = headway.has_ended || says_ended_;
  return headway;
}

bool LiveJudge::IsCheap() const { return work_seconds_ < 0.15 && bytes_ < 64 << 20; }

double LiveJudge::Pump(double now) { return files_.Pump(now, *this); }

void LiveJudge::OnSamples(std::span<const Sample> samples) {
  const double start = SteadySeconds();
  pace_.Observe(samples);
  judge_.Feed(samples);
  work_seconds_ += SteadySeconds() - start;
}

void LiveJudge::OnBatch(const Batch& batch) {
  problems_.insert(problems_.end(), batch.problems.begin(), batch.problems.end());
  says_ended_ = batch.ends_job || (says_ended_ && batch.samples.empty());
  bytes_ += batch.bytes;
}

}  // namespace trainrules
