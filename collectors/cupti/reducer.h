#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collectors/cupti/work.h"
#include "model/profile.h"

namespace trainrules::cupti {

// What all the work of a window comes to, in steps or not.
struct Summary {
  struct Kernel {
    uint64_t count = 0;
    Nanos total = 0;
  };

  double duration_us = 0;
  std::vector<DeviceProfile> devices;
  // By the number of the name. Once a marked step has counted, it holds only the work of such
  // steps, so that dividing by their number is right.
  std::map<uint32_t, Kernel> kernels;
};

// Turns work into the figures of steps, as the readers of profiles do: work belongs to the step
// that launched it, and on a device a step lasts from the end of the earlier work to that of its
// own. A step is measured only when all of its records are here, and left out if one may be lost,
// since that would look like idle time.
class Reducer {
 public:
  static constexpr size_t kMostWork = 500'000;
  static constexpr size_t kMostBoundaries = 20'000;

  void Add(Delivery delivery);
  void Add(std::vector<Boundary> boundaries, uint64_t lost_steps);

  // A row for each device and each step that ended before `until`.
  std::vector<StepProfile> TakeSteps(Clock::time_point until);
  // Gives up the step that is under way, as tracing has paused.
  void EndWindow();
  // Of the work that no step is waiting for any more.
  std::optional<Summary> TakeSummary();
  bool is_due_for_summary() const { return measured_.size() >= kMostWork / 2; }

  size_t name_count() const { return names_.size(); }
  const std::string& name(size_t number) const { return names_[number].full; }
  uint64_t records() const { return records_; }
  uint64_t dropped_records() const { return dropped_records_; }
  uint64_t skipped_steps() const { return skipped_steps_; }
  // Marked steps in a row, up to the last, in which no device worked.
  uint64_t silent_steps() const { return silent_steps_; }

 private:
  struct Name {
    std::string full;
    std::string brief;
    bool is_collective = false;
  };
  struct Device {
    Nanos done = 0;  // When the work of the steps so far ends.
    bool runs_kernels = false;
  };

  void Spoil() { spoiled_until_ = Clock::now(); }
  void RetirePending();
  void EndStep(const Boundary& end, std::span<Work> work, std::vector<StepProfile>& rows);
  StepProfile Measure(const Boundary& end, Nanos time, std::span<const Work> work) const;
  Nanos InputWait(const Boundary& end) const;

  std::vector<Name> names_;
  std::vector<Work> pending_;
  std::vector<Work> measured_;
  std::deque<Boundary> boundaries_;
  std::optional<Boundary> last_;
  std::map<uint16_t, Device> devices_;  // Those that have worked in this window.
  std::vector<Period> running_;         // Work of past steps that went on after `last_`.
  Clock::time_point spoiled_until_;     // A step that began before this is left out.
  bool has_counted_marked_step_ = false;
  uint64_t records_ = 0;
  uint64_t dropped_records_ = 0;
  uint64_t skipped_steps_ = 0;
  uint64_t silent_steps_ = 0;
};

}  // namespace trainrules::cupti
