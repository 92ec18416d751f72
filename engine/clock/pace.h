#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/sample.h"

namespace trainrules {

// How far a job has come, as its samples alone tell.
struct Headway {
  uint64_t advances = 0;  // Samples at a new step of their series.
  uint64_t samples = 0;   // Readings of the machine are not counted in either.
  int64_t step = kNoStep;
  std::string slowest_worker;
  double steps_behind = 0;          // Of that worker.
  double longest_pause = kUnknown;  // Between recorded times. Unknown until there were two.
  double rate_share = kUnknown;     // The learning rate, as a share of its highest.
  double time = kUnknown;           // The latest that was recorded with a new step.
  bool has_evaluated = false;
  bool has_ended = false;  // It logged what a trainer logs last.
};

// Works out a run's headway.
class Pace {
 public:
  void Observe(std::span<const Sample> samples);
  Headway headway() const;

 private:
  enum class Role : uint8_t { kUnseen, kIgnored, kTraining, kRate, kEvaluation, kEnding };
  struct Track {
    Role role = Role::kUnseen;
    int64_t step = kNoStep;
    int64_t* worker_step = nullptr;
  };

  Track& TrackOf(const Series& series);
  void NoteTime(double time, bool after_restart);

  Headway headway_;
  std::vector<Track> tracks_;  // By series index.
  std::map<std::string, int64_t> worker_steps_;
  double time_ = kUnknown;
  uint64_t pauses_ = 0;
  std::array<double, 2> longest_{};
  double highest_rate_ = 0;
  int64_t ended_at_ = kNoStep;
};

}  // namespace trainrules
