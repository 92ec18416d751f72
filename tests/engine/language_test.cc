#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/scenario.h"

namespace trainrules::testing {
namespace {

TEST(Language, OperatorsBindAsInPython) {
  EXPECT_EQ(Values("1 + 2 * 3 - 4 / 2"), "5");
  EXPECT_EQ(Values("-2 ** 2 + 2 ** 3 ** 2 + 2 ** -1"), "508.5");
  EXPECT_EQ(Values("10 - 3 - 2 + -7 % 3"), "7");
  EXPECT_EQ(Values("not 1 > 2 and false or true"), "1");
  EXPECT_EQ(Values("least(3, 1, 2) + greatest(abs(-4), sqrt(4)) + log2(8) + bit_and(232, 12)"),
            "16");
}

TEST(Language, UnknownIsNeitherFalseNorNan) {
  const std::vector<double> values = {1, kUnknown, kNan, kInfinity};
  EXPECT_EQ(Values("value * 0", values), "0 ? NaN NaN");
  EXPECT_EQ(Values("value > 5", values), "0 ? ? 1");
  EXPECT_EQ(Values("value > 5 and false", values), "0 0 0 0");
  EXPECT_EQ(Values("value > 5 or true", values), "1 1 1 1");
  EXPECT_EQ(Values("not value > 5", values), "1 ? ? 0");
  EXPECT_EQ(Values("known(value)", values), "1 0 1 1");
  EXPECT_EQ(Values("finite", values), "1 ? 0 0");
  EXPECT_EQ(Values("coalesce(value, 7)", values), "1 7 NaN Infinity");
  EXPECT_EQ(Values("if(value < 5, 2)", values), "2 ? ? ?");
}

TEST(Language, ComparesPropertiesOfTheSeries) {
  EXPECT_EQ(Values(R"(name matches "*attn*" and mode == "train" and kind in ["scalar"])"), "1");
  EXPECT_EQ(Values(R"(name == "attn" or collection == "losses")"), "0");
  EXPECT_EQ(Values("value not in [1, 3]", {1, 2}), "0 1");
  EXPECT_EQ(Values(R"(dtype == "float16")"), "?");
}

TEST(Windows, AreUnknownUntilFullUnlessToldOtherwise) {
  const std::vector<double> values = {1, 2, 6, 4};
  EXPECT_EQ(Values("mean(value, 3)", values), "? ? 3 4");
  EXPECT_EQ(Values("mean(value, 3, at_least=2)", values), "? 1.5 3 4");
  EXPECT_EQ(Values("max(previous(value), 2)", values), "? ? 2 6");
  EXPECT_EQ(Values("sum(value, so_far)", values), "1 3 9 13");
  EXPECT_EQ(Values("median(value, first 3)", values), "? ? 2 2");
  EXPECT_EQ(Values("value - first(value) + previous(value, 2)", values), "? ? 6 5");
  EXPECT_EQ(Values("ema(value, 0.5)", values), "1 1.5 3.75 3.875");
}

TEST(Windows, CountStepsOrSecondsAndFallBackToPoints) {
  const std::vector<double> values = {1, 2, 4, 8};
  EXPECT_EQ(Values("sum(value, 20 steps)", values, {0, 10, 20, 100}), "? ? 6 8");
  EXPECT_EQ(Values("sum(value, 200s)", values, {0, 10, 20, 100}), "? ? 6 8");
  const std::vector<int64_t> none(4, kNoStep);
  EXPECT_EQ(Values("sum(value, 20 steps)", values, none), "? ? ? ?");
  EXPECT_EQ(Values("sum(value, 1m or 2)", values, none), "? 3 6 12");
}

TEST(Windows, HoldOnlyFiniteValuesAndForgetAHugeOneWhenItLeaves) {
  EXPECT_EQ(Values("mean(value, 2)", {1, kNan, 3, kInfinity}), "? ? 2 2");
  EXPECT_EQ(Values("sum(value, 2)", {1e300, 1, 2, 3}), "? 1e+300 3 5");
}

TEST(Windows, CountConditions) {
  const std::vector<double> values = {9, 9, 0, 9};
  EXPECT_EQ(Values("count(value > 5, 3)", values), "? ? 2 2");
  EXPECT_EQ(Values("share(value > 5, 2)", values), "? 1 0.5 0.5");
  EXPECT_EQ(Values("all(value > 5, 2) or not any(value > 5, 2)", values), "? 1 0 0");
  EXPECT_EQ(Values("streak(value > 5)", values), "1 2 0 1");
  EXPECT_EQ(Values("steps_since(value < 5)", values, {0, 5, 10, 50}), "? ? 0 40");
}

TEST(Windows, RewindAtARestartButNotAtARepeatedStep) {
  const std::vector<double> values = {1, 2, 100, 200, 3, 4};
  const std::vector<int64_t> steps = {0, 1, 2, 3, 2, 2};
  EXPECT_EQ(Values("sum(value, 5, at_least=1)", values, steps), "1 3 103 303 6 10");
  EXPECT_EQ(Values("median(value, 5, at_least=1)", values, steps), "1 1.5 2 51 2 2.5");
  EXPECT_EQ(Values("previous(value)", values, steps), "? 1 2 100 ? 3");
  EXPECT_EQ(Values("min(value, so_far)", values, steps), "1 1 1 1 1 1");
  EXPECT_EQ(Values("max(value, so_far)", values, steps), "1 2 100 200 3 4");
}

double Quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double at = fraction * static_cast<double>(values.size() - 1);
  return std::lerp(values[static_cast<size_t>(at)], values[static_cast<size_t>(std::ceil(at))],
                   at - std::floor(at));
}

TEST(Windows, AgreeWithPlainArithmeticOnRandomValues) {
  std::mt19937 random(3);
  std::vector<double> values(300);
  for (double& value : values) value = static_cast<double>(random() % 40);
  for (const int size : {2, 7, 16}) {
    const auto of = [&](const std::string& start) {
      return Evaluate(start + std::to_string(size) + ")", values);
    };
    const std::vector<std::vector<double>> got = {of("mean(value, "), of("std(value, "),
                                                  of("min(value, "),  of("quantile(value, 0.9, "),
                                                  of("mad(value, "),  of("slope(value, ")};
    for (int end = size; end <= static_cast<int>(values.size()); ++end) {
      const std::vector<double> window(values.begin() + end - size, values.begin() + end);
      const double mean = std::accumulate(window.begin(), window.end(), 0.0) / size;
      double squares = 0;
      double moment = 0;
      std::vector<double> deviations;
      for (int i = 0; i < size; ++i) {
        squares += (window[i] - mean) * (window[i] - mean);
        moment += (i - (size - 1) / 2.0) * window[i];
        deviations.push_back(std::abs(window[i] - Quantile(window, 0.5)));
      }
      const std::vector<double> want = {mean,
                                        std::sqrt(squares / size),
                                        Quantile(window, 0),
                                        Quantile(window, 0.9),
                                        Quantile(deviations, 0.5),
                                        12 * moment / (size * (size * size - 1))};
      for (size_t i = 0; i < want.size(); ++i) ASSERT_NEAR(got[i][end - 1], want[i], 1e-9) << i;
    }
  }
}

// "offset: message; hint".
std::string ErrorOf(const std::string& expression) {
  try {
    Evaluate(expression, {});
  } catch (const LanguageError& error) {
    return std::to_string(error.offset) + ": " + error.what() + "; " + error.hint;
  }
  return "no error";
}

TEST(Language, ErrorsGiveThePlaceAndAWayOut) {
  for (const auto& [expression, error] : std::vector<std::pair<std::string, std::string>>{
           {"1 + vaule", "4: unknown name 'vaule'; did you mean 'value'?"},
           {"meidan(value, 3)", "0: unknown function 'meidan'; did you mean 'median'?"},
           {"value > 1 and l2", "14: expected a condition, but this is a number"},
           {"1 + (value > 1)", "4: expected a number, but this is a condition"},
           {"value = 1", "6: expected an operator, not '='; write '=='"},
           {"value > 1 && finite", "10: unexpected '&'; write 'and'"},
           {"1 < value < 2", "10: comparisons cannot be chained"},
           {"(value", "6: expected ')', but the expression ends"},
           {"mean(value)", "0: too few arguments for mean; write mean(x, window)"},
           {"max(value, l2)", "11: expected a window, but this varies; for the lesser"},
           {"mean(value, 0)", "12: a length must be above 0"},
           {"mean(value, 2.5)", "12: a number of points or steps must be whole"},
           {"mean(value, 1e6)", "12: a window holds at most 100,000 points"},
           {"mean(value, 3, at_least=4)", "24: at_least is longer than the window"},
           {"median(value, so_far)",
            "14: median over a window that grows would have to keep every point"},
           {"quantile(value, 95, 10)", "16: expected a number from 0 to 1"},
           {"max(l2 across layer)", "14: cannot compare across 'layer'; did you mean 'layers'?"},
           {"mode == 'evl'", "8: unknown mode 'evl'; did you mean 'eval'?"},
           {"train.value", "0: 'train' is not a series of this rule"},
           {"mean(value, 3x)", "13: unknown unit 'x'"},
           {std::string(100, '(') + "1", "64: the expression is nested over 64 deep"}}) {
    EXPECT_THAT(ErrorOf(expression), ::testing::StartsWith(error));
  }
}

}  // namespace
}  // namespace trainrules::testing
