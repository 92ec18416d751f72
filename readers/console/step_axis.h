#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "readers/console/line_parser.h"

namespace trainrules::console {

// Gives each line of one worker its step, so that only a restart makes steps go back.
//
// A counter that starts again with each epoch is added to the epochs before it. A line without a
// counter is at the last step. A log without any counter goes by its epochs, or, where there are
// none or they have fractions, by a count of its lines.
class StepAxis {
 public:
  struct Place {
    int64_t step = 0;
    Phase phase = Phase::kNone;  // Set for a line of evaluation that does not call itself so.
  };

  // `repeats` says whether the line has a series that already has a value at step().
  Place PlaceOf(const ParsedLine& line, bool repeats);

  int64_t step() const { return current_; }
  bool counts_lines() const { return lines_ > 0; }

 private:
  struct Run {
    int64_t last = -1;
    std::optional<double> total;
    std::optional<double> epoch;
    int64_t base = 0;
  };

  void FollowEpoch(const ParsedLine& line);
  bool IsAside(const Counter& counter) const;
  int64_t StepOf(const ParsedLine& line, bool repeats);
  int64_t Advance(const Counter& counter);
  int64_t OfEvaluation(const Counter& counter) const;
  int64_t WithoutCounter(bool repeats);

  std::map<Role, Run> runs_;
  std::optional<double> epoch_;
  bool epochs_have_fractions_ = false;
  Phase evaluation_ = Phase::kNone;  // Since the last line of training.
  int64_t current_ = 0;
  int64_t lines_ = 0;
};

}  // namespace trainrules::console
