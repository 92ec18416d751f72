#include "engine/clock/clock.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace trainrules {
namespace {

constexpr const char* kCollection = "clock";
constexpr const char* kWithoutStep = "clock/seconds_without_step";
constexpr const char* kWithoutData = "clock/seconds_without_data";
constexpr const char* kBeforeFirstStep = "clock/seconds_before_first_step";

}  // namespace

bool IsClockRule(const Rule& rule) {
  const auto names_clock = [](const Selector& selector) {
    return std::ranges::count(selector.collections, kCollection) > 0;
  };
  return std::ranges::any_of(rule.cases, [&](const Case& one) {
    return std::ranges::any_of(one.query.select, names_clock);
  });
}

Clock::Clock(const std::vector<Rule>& rules, std::string run, double since, Headway headway)
    : judge_(rules, std::move(run)),
      headway_(std::move(headway)),
      stepped_at_(since),
      written_at_(since),
      recorded_pause_(headway_.longest_pause) {}

void Clock::Observe(double now, const Headway& headway) {
  if (headway.samples != headway_.samples) written_at_ = now;
  if (headway.advances != headway_.advances) {
    if (headway_.advances > 0) LearnPause(now - stepped_at_);
    stepped_at_ = now;
    has_progressed_ = true;
  }
  headway_ = headway;
  // After an alert, the recorded times hold the pause that raised it.
  if (judge_.transitions() == 0)
    recorded_pause_ = std::fmax(recorded_pause_, headway.longest_pause);
  if (!IsFinite(recorded_pause_)) recorded_pause_ = kUnknown;
}

// Pauses are taken as they reach the disk, which allows for writers that buffer.
void Clock::LearnPause(double seconds) {
  // Pauses that were taken for a hang are the job's habit only if they keep coming.
  constexpr uint64_t kHabit = 3;
  if (seconds <= longest_pause_) {
    ++pauses_;
    return;
  }
  const auto is_open = [](const Finding& finding) { return !finding.alert.resolved; };
  if (std::ranges::any_of(judge_.Findings(), is_open) && ++alerted_pauses_ < kHabit) return;
  ++pauses_;
  longest_pause_ = seconds;
}

double Clock::LongestPause() const {
  if (IsKnown(recorded_pause_)) return std::max(recorded_pause_, longest_pause_);
  return pauses_ >= 2 ? longest_pause_ : kUnknown;
}

void Clock::Add(const std::string& name, const std::string& worker, double value,
                double unix_time) {
  const auto [entry, is_new] = series_.try_emplace({name, worker});
  Series& series = entry->second;
  if (is_new) {
    series.name = name;
    series.worker = worker;
    series.index = static_cast<uint32_t>(series_.size() - 1);
    series.collections = {kCollection};
  }
  samples_.push_back({&series, headway_.step, unix_time, value});
}

void Clock::Stop(double unix_time) {
  Add(kWithoutStep, blamed_, 0, unix_time);
  Add(kWithoutData, "", 0, unix_time);
  Add(kBeforeFirstStep, "", 0, unix_time);
  judge_.Feed(std::exchange(samples_, {}));
}

void Clock::Tick(double now, double unix_time) {
  const bool has_started = headway_.advances > 0;
  Add(kBeforeFirstStep, "", has_started ? 0 : now - stepped_at_, unix_time);
  if (has_started) {
    Add("clock/longest_pause", "", LongestPause(), unix_time);
    Add("clock/has_evaluated", "", headway_.has_evaluated ? 1 : 0, unix_time);
    Add("clock/steps_behind", "", headway_.steps_behind, unix_time);
    Add("clock/learning_rate_share", "", headway_.rate_share, unix_time);
    if (std::exchange(has_progressed_, false) || judge_.router().sample_count() == 0) {
      Add(kWithoutStep, blamed_, 0, unix_time);
      blamed_ = headway_.slowest_worker;
    }
    Add(kWithoutStep, blamed_, now - stepped_at_, unix_time);
    Add(kWithoutData, "", now - written_at_, unix_time);
  }
  judge_.Feed(samples_);
  samples_.clear();
}

}  // namespace trainrules
