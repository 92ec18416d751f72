#include "readers/profiles/delivery.h"

#include <fmt/core.h>

#include "readers/profiles/step_series.h"

namespace trainrules::profiles {

void Deliver(Profile profile, SeriesTable& series, Batch& batch) {
  StepSeries samples(profile.worker, series, batch);
  for (const StepProfile& step : profile.steps) samples.AddFigures(step);
  samples.AddSeconds("profile/duration", {.time = profile.time}, profile.duration_us);
  samples.AddCosts(profile);

  if (!profile.steps.empty() && profile.steps.back().cut_short) {
    batch.problems.push_back(
        {Problem::Kind::kNote, profile.path, std::nullopt,
         fmt::format("the profiler stopped during step {}, so it is not counted",
                     profile.steps.back().step)});
  }
  batch.profiles.push_back(std::make_shared<const Profile>(std::move(profile)));
}

void KeepOnlyStepTimes(Profile& profile) {
  for (StepProfile& step : profile.steps) {
    step.figures = {};
    step.figures[Figure::kTime] = step.duration_us;
    step.culprits.clear();
  }
}

}  // namespace trainrules::profiles
