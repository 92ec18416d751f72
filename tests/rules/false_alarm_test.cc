// The default pack on simulated healthy runs. TRAINRULES_SIMULATED_STEPS sets how many steps.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "cli/config/config.h"
#include "engine/judge.h"
#include "model/text.h"
#include "readers/series_table.h"

namespace trainrules::testing {
namespace {

struct NoiseKind {
  const char* name;
  double freedom;  // Of Student's t; the lower, the heavier the tails.
  double scale;
  double correlation;  // From one step to the next.
  bool in_logarithm;
};

constexpr auto kLossNoises = std::to_array<NoiseKind>({
    {"t(4) 2%", 4, 0.02, 0, false},
    {"t(4) 10%", 4, 0.1, 0, false},
    {"t(3) 2%", 3, 0.02, 0, false},
    {"t(4) 5%, correlation 0.5", 4, 0.05, 0.5, false},
    {"t(4) 2%, correlation 0.9", 4, 0.02, 0.9, false},
    {"t(4) 5%, correlation 0.99", 4, 0.05, 0.99, false},
    {"log-normal 0.3", 1000, 0.3, 0, true},
    {"log-normal 1", 1000, 1, 0, true},
    {"log-normal 0.2, correlation 0.9", 1000, 0.2, 0.9, true},
});
constexpr auto kGradientNoises = std::to_array<NoiseKind>({
    {"log-normal 0.5", 1000, 0.5, 0, true},
    {"log-t(4) 0.2", 4, 0.2, 0, true},
    {"log-t(4) 0.2, correlation 0.9", 4, 0.2, 0.9, true},
    {"log-normal 0.3, correlation 0.99", 1000, 0.3, 0.99, true},
});
constexpr NoiseKind kValidationNoise = {"t(4) 2%, correlation 0.5", 4, 0.02, 0.5, false};

struct Curve {
  const char* name;
  double (*at)(double step);
  int64_t first_step = 0;
};

constexpr auto kCurves = std::to_array<Curve>({
    {"power law", [](double step) { return 2 + 9 / std::sqrt(1 + step / 10); }},
    {"early plateau", [](double step) { return 0.4 + 2 * std::exp(-step / 100); }},
    {"down to 1e-4", [](double step) { return 1e-4 + std::exp(-step / 300); }},
    {"around 1e12", [](double step) { return 1e12 * (1 + 2 * std::exp(-step / 500)); }},
    {"through zero", [](double step) { return 4 * std::exp(-step / 200) - 1; }},
    {"resumed late", [](double step) { return 2 + 300 / std::sqrt(step); }, 500'000},
    {"stairs",
     [](double step) { return 0.5 + 2 / std::sqrt(1 + step) + 1 / (1 + std::floor(step / 700)); }},
});

class Noise {
 public:
  Noise(const NoiseKind& kind, std::mt19937_64& random)
      : kind_(kind), random_(random), draw_(kind.freedom) {}

  double AddTo(double value) {
    const double fresh = std::sqrt(1 - kind_.correlation * kind_.correlation);
    state_ = kind_.correlation * state_ + fresh * kind_.scale * draw_(random_);
    // A loss that cannot be negative has no negative outliers either.
    return value * (kind_.in_logarithm ? std::exp(state_) : std::max(1 + state_, 0.05));
  }

 private:
  const NoiseKind& kind_;
  std::mt19937_64& random_;
  std::student_t_distribution<double> draw_;
  double state_ = 0;
};

// The warnings and critical alerts of one run, in words.
std::vector<std::string> PagesOfRun(const Config& config, size_t number, int64_t steps,
                                    uint64_t seed) {
  const Curve& curve = kCurves.at(number % kCurves.size());
  const NoiseKind& loss_kind = kLossNoises.at(number % kLossNoises.size());
  const NoiseKind& gradient_kind = kGradientNoises.at(number % kGradientNoises.size());
  std::mt19937_64 random(seed + number);
  Noise loss_noise(loss_kind, random);
  Noise gradient_noise(gradient_kind, random);
  Noise validation_noise(kValidationNoise, random);

  SeriesTable table([&](Series& series) { config.names.Place(series); });
  const Series* loss = &table.Intern({"loss"});
  const Series* gradient = &table.Intern({"grad_norm"});
  const Series* validation = &table.Intern({"val_loss"});
  std::vector<Sample> samples;
  for (int64_t step = curve.first_step; step < curve.first_step + steps; ++step) {
    const auto time = static_cast<double>(step);
    const double level = curve.at(time);
    samples.push_back({loss, step, time, loss_noise.AddTo(level)});
    samples.push_back({gradient, step, time, gradient_noise.AddTo(1 + 5 / (1 + time / 20))});
    if (step % 100 == 99)
      samples.push_back({validation, step, time, validation_noise.AddTo(level)});
  }
  Judge judge(config.rules, ".");
  judge.Feed(samples);
  const Judgement judgement = judge.Finish();
  std::vector<std::string> pages;
  for (const Alert& alert : judgement.alerts) {
    if (alert.severity == Severity::kInfo) continue;
    pages.push_back(fmt::format("{} at step {} of run {} ({}; {}; {}): {}", alert.rule, alert.step,
                                number, curve.name, loss_kind.name, gradient_kind.name,
                                alert.message));
  }
  // Silence from rules that never ran would show nothing.
  for (const char* rule : {"loss_spike", "loss_divergence", "exploding_gradient", "overfit"}) {
    const auto outcome = std::ranges::find(judgement.rules, rule, &RuleOutcome::name);
    EXPECT_NE(outcome->status, RuleOutcome::Status::kNoData) << rule << " in run " << number;
  }
  return pages;
}

TEST(DefaultPack, PagesLessThanOnceInAMillionHealthySteps) {
  constexpr auto kLengths = std::to_array<int64_t>({2'000, 5'000, 10'000, 20'000, 100'000});
  const char* setting = std::getenv("TRAINRULES_SIMULATED_STEPS");
  const int64_t wanted = setting != nullptr ? std::stoll(setting) : 2'000'000;
  Origins origins;
  const Config config = DefaultConfig(origins);
  std::vector<std::string> pages;
  int64_t steps = 0;
  size_t runs = 0;
  for (; steps < wanted; ++runs) {
    const int64_t length = kLengths.at(runs % kLengths.size());
    std::ranges::move(PagesOfRun(config, runs, length, /*seed=*/wanted), std::back_inserter(pages));
    steps += length;
  }
  const std::string result = fmt::format("{} false alarms in {} steps of {} runs\n{}\n",
                                         pages.size(), steps, runs, Join(pages, "\n"));
  if (setting != nullptr) fmt::print("{}", result);
  EXPECT_LT(std::ssize(pages) * 1'000'000, steps) << result;
}

}  // namespace
}  // namespace trainrules::testing
