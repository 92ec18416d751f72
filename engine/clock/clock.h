#pragma once

#include <deque>
#include <map>

#include "engine/clock/pace.h"
#include "engine/judge.h"

namespace trainrules {

// Whether the rule selects the series that a Clock makes.
bool IsClockRule(const Rule& rule);

// Turns the passing of time into series in the collection `clock`, and judges them. Time is passed
// in, as seconds from any start.
class Clock {
 public:
  // `rules` are clock rules, and must outlive it. The job was last heard of at `since`.
  Clock(const std::vector<Rule>& rules, std::string run, double since, Headway headway);

  void Observe(double now, const Headway& headway);
  // Nothing is awaited any more, so its alerts end.
  void Stop(double unix_time);
  void Tick(double now, double unix_time);

  double SecondsWithoutStep(double now) const { return now - stepped_at_; }
  // Unknown until there were two.
  double LongestPause() const;
  const Headway& headway() const { return headway_; }
  const Judge& judge() const { return judge_; }

 private:
  void Add(const std::string& name, const std::string& worker, double value, double unix_time);
  void LearnPause(double seconds);

  Judge judge_;
  std::map<std::pair<std::string, std::string>, Series> series_;
  std::vector<Sample> samples_;
  Headway headway_;
  double stepped_at_;
  double written_at_;
  double recorded_pause_;
  std::string blamed_;  // The worker under which the current silence is given.
  bool has_progressed_ = false;
  double longest_pause_ = 0;
  uint64_t pauses_ = 0;
  uint64_t alerted_pauses_ = 0;
};

}  // namespace trainrules
