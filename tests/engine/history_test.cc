// Functions of a series' history, beyond the plain windows of language_test.cc.

#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/scenario.h"

namespace trainrules::testing {
namespace {

TEST(History, LooksBackByPointsStepsOrTime) {
  const std::vector<double> values = {1, 2, 3, 4, 5};
  const std::vector<int64_t> steps = {0, 4, 10, 11, 30};
  EXPECT_EQ(Values("previous(value, 2)", values, steps), "? ? 1 2 3");
  EXPECT_EQ(Values("previous(value, 7 steps)", values, steps), "? ? 1 2 4");
  EXPECT_EQ(Values("previous(value, 100s)", values, steps), "? ? 1 1 4");
  EXPECT_EQ(Values("previous(value, 2)", {1, 2, 3, 4, 5, 6}, {0, 1, 2, 3, 3, 4}), "? ? 1 2 3 4");
  EXPECT_EQ(Values("every(10 steps)", values, steps), "1 0 1 0 1");
  EXPECT_EQ(Values("every(2)", values, steps), "1 0 1 0 1");
}

TEST(History, CapturesAValueAtAnothersBest) {
  EXPECT_EQ(Values("last(if(value == min(value, so_far), step))", {5, 3, 4, 2, 9}), "0 1 1 3 3");
  EXPECT_EQ(Values("last(if(value < 4, step))", {5, 3, 9, 9}, {0, 1, 2, 1}), "? 1 1 ?");
}

TEST(History, CountersStartAgainFromZero) {
  EXPECT_EQ(Values("increase(value)", {10, 12, 12, 3, 4}), "? 2 0 3 1");
  EXPECT_EQ(Values("changed(value)", {10, 12, 12}), "? 1 0");
  EXPECT_EQ(Values("changed(digest)", {10, 12, 12}), "? 1 0");
  EXPECT_EQ(Values("distinct(value, 3)", {1, 1, 2, 3, 3}), "? ? 2 3 2");
}

TEST(History, RobustFiguresIgnoreAnOutlier) {
  EXPECT_EQ(Values("trend(value, 6)", {0, 2, 4, 900, 8, 10}), "? ? ? ? ? 2");
  // The median of the first three is 2, and their MAD is 1.
  EXPECT_EQ(Values("1.4826 * zscore(value, 3)", {1, 2, 900, 12}), "? ? ? 10");
  EXPECT_EQ(Values("zscore(value, 3)", {1, 1, 1, 12}), "? ? ? ?");
}

TEST(History, ThinningKeepsTheStartEveryJumpAndAShareOfTheRest) {
  Scenario run(R"(
packs: []
rules:
  - {name: thin, select: {name: x}, thin: true, when: value > 1.6}
  - {name: full, select: {name: x}, when: value > 1.6})");
  std::vector<double> values(200'000, 1);
  values[1'500] = values[150'001] = 1.7;
  run.AddAll({"x"}, values);
  EXPECT_THAT(run.Alerts(),
              ::testing::ElementsAre("thin@1500", "full@1500", "thin@150001", "full@150001"));
  EXPECT_EQ(run.Outcome("full").evaluations, 200'000);
  // 2,000, then 1,000 for each doubling up to 64,000, then one in 64.
  EXPECT_NEAR(static_cast<double>(run.Outcome("thin").evaluations),
              2000 + 5 * 1000 + 136'000 / 64.0, 400);
}

TEST(History, AGrowingWindowIsExactAtFirstAndThenWithinAThirtieth) {
  std::vector<double> values(20'000);
  std::iota(values.begin(), values.end(), 0);
  const std::vector<double> counts = Evaluate("count(value, latest(0.25))", values);
  const std::vector<double> oldest = Evaluate("min(value, latest(0.25))", values);
  for (size_t i = 0; i < values.size(); ++i) {
    const auto seen = static_cast<double>(i + 1);
    ASSERT_NEAR(counts[i], std::ceil(seen / 4), seen < 128 ? 0 : seen / 30) << i;
    ASSERT_EQ(oldest[i], seen - counts[i]) << i;
  }
  EXPECT_EQ(Values("max(value, latest(1))", {1, 2, 9, 3}, {0, 1, 2, 1}), "1 2 9 3");
}

}  // namespace
}  // namespace trainrules::testing
