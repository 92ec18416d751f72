#include "readers/profiles/delivery.h"

#include <fmt/core.h>

#include <array>

namespace trainrules::profiles {
namespace {

// Indexed by Culprit::Kind.
constexpr auto kCulpritSeries = std::to_array<std::string_view>(
    {"profile/top/host_operations", "profile/top/input", "profile/top/kernels",
     "profile/top/collectives", "profile/top/short_kernels"});

}  // namespace

void Deliver(Profile profile, SeriesTable& series, Batch& batch) {
  const auto add = [&](std::string_view name, const StepProfile& step, double value,
                       const std::string& label = "") {
    if (!IsKnown(value)) return;
    const SeriesKey key{std::string(name), profile.worker, step.device, label, step.mode};
    batch.AddScalar(&series.Intern(key, [] { return std::vector<std::string>{"profile"}; }),
                    FromData(value), step.step, step.time);
  };
  const auto seconds = [](double us) { return IsKnown(us) ? us / 1e6 : kUnknown; };
  for (const StepProfile& step : profile.steps) {
    if (step.cut_short) continue;
    for (const Culprit& culprit : step.culprits) {
      add(kCulpritSeries.at(static_cast<size_t>(culprit.kind)), step, culprit.share, culprit.name);
    }
    for (const FigureInfo& info : AllFigures()) {
      const double value = step.figures[info.figure];
      add(info.series, step, info.key.ends_with("_us") ? seconds(value) : value);
    }
  }
  add("profile/duration", {.time = profile.time}, seconds(profile.duration_us));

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
