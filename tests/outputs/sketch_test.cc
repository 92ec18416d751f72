#include "outputs/html/sketch.h"

#include <gmock/gmock.h>

#include <random>

namespace trainrules {
namespace {

using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

constexpr Sketch::Detail kDetail = {64, 100};

void Add(Sketch& sketch, int64_t step, double value) { sketch.Add({.step = step}, value); }

template <typename Test>
std::vector<double> StepsWhere(const Sketch& sketch, const Test& test) {
  std::vector<double> steps;
  for (const Sketch::Mark& mark : sketch.Points(kDetail)) {
    if (test(mark.y)) steps.push_back(mark.x);
  }
  return steps;
}

bool IsAny(double /*value*/) { return true; }
bool IsFault(double value) { return !IsFinite(value); }

TEST(Sketch, KeepsAShortSeriesWholeAndPassesOverUnknowns) {
  Sketch sketch(kDetail);
  for (const int64_t step : {0, 5, 5, 10, 3}) Add(sketch, step, 1);
  Add(sketch, 4, kUnknown);
  EXPECT_THAT(StepsWhere(sketch, IsAny), ElementsAre(0, 5, 5, 10, 3));
}

TEST(Sketch, KeepsSpikesAndNansThatShareABucket) {
  const std::map<int64_t, double> events = {{50'000, 9},   {50'020, 5},    {50'040, -4},
                                            {50'060, -2},  {70'000, kNan}, {70'010, kInfinity},
                                            {70'020, kNan}};
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.05);
  Sketch sketch(kDetail);
  for (int64_t step = 0; step < 100'000; ++step) {
    Add(sketch, step, events.contains(step) ? events.at(step) : noise(random));
  }
  EXPECT_THAT(StepsWhere(sketch, [](double y) { return IsFinite(y) && std::abs(y - 1) > 1; }),
              ElementsAre(50'000, 50'020, 50'040, 50'060));
  EXPECT_THAT(StepsWhere(sketch, IsFault), ElementsAre(70'000, 70'010, 70'020));
  EXPECT_THAT(StepsWhere(sketch, IsAny), IsSupersetOf({0, 50'019, 50'021, 69'999, 99'999}));
  EXPECT_LE(sketch.Points(kDetail).size(), sketch.MostPoints(kDetail));
  EXPECT_LT(sketch.MostPoints(kDetail), 250);
}

TEST(Sketch, KeepsSpikesAfterAChangeOfLevel) {
  Sketch sketch(kDetail);
  for (int64_t step = 0; step < 100'000; ++step) {
    const double level = step < 1000 ? 1e6 : 1 + 0.01 * static_cast<double>(step % 3);
    Add(sketch, step, step == 60'000 || step == 60'100 ? 3 : level);
  }
  EXPECT_THAT(StepsWhere(sketch, [](double y) { return y == 3; }), ElementsAre(60'000, 60'100));
}

TEST(Sketch, PastItsLimitStillMarksEveryBucketWithANan) {
  Sketch sketch(kDetail);
  for (int64_t step = 0; step < 64'000; ++step) Add(sketch, step, step % 10 == 5 ? kNan : 1);
  const std::vector<double> steps = StepsWhere(sketch, IsFault);
  EXPECT_EQ(sketch.non_finite_count(), 6400);
  EXPECT_LT(steps.size(), 200);
  EXPECT_GT(steps.back(), 64'000 - 1024);
  for (size_t i = 1; i < steps.size(); ++i) EXPECT_LT(steps[i] - steps[i - 1], 1040);
}

TEST(Sketch, TheTrendLeavesOutWhatARestartUndid) {
  Sketch sketch(kDetail);
  for (int64_t step = 0; step < 1000; ++step) Add(sketch, step, step < 500 ? 1 : 100);
  for (int64_t step = 400; step < 1000; ++step) Add(sketch, step, 1);
  const std::vector<Sketch::Mark> trend = sketch.Trend(64);
  ASSERT_GT(trend.size(), 20);
  for (const Sketch::Mark& mark : trend) EXPECT_EQ(mark.y, 1) << mark.x;
}

TEST(Sketch, WithoutStepsItGoesByTimeOrPosition) {
  Sketch timed(kDetail);
  Sketch counted(kDetail);
  for (const double time : {10.5, 12.0}) {
    timed.Add({.time = time}, 1);
    counted.Add({}, 1);
  }
  EXPECT_EQ(timed.axis(), Sketch::Axis::kTime);
  EXPECT_THAT(StepsWhere(timed, IsAny), ElementsAre(10.5, 12));
  EXPECT_EQ(counted.axis(), Sketch::Axis::kPosition);
  EXPECT_THAT(StepsWhere(counted, IsAny), ElementsAre(0, 1));
}

}  // namespace
}  // namespace trainrules
