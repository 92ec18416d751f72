#pragma once

#include <memory>
#include <optional>
#include <string>

#include "outputs/delivery/notice.h"
#include "outputs/delivery/spec.h"
#include "outputs/thread.h"

namespace trainrules {

// One action's turn for one alert.
class Turn {
 public:
  // Thrown when the action must go no further.
  struct Interrupted {};

  virtual ~Turn() = default;

  virtual const Notice& notice() const = 0;
  // The detail of a stage that has begun, perhaps in an earlier process.
  virtual std::optional<std::string> Begun(const std::string& stage) const = 0;
  // Records the stage on the disk first, so that it is true at most once for a stage, ever.
  virtual bool Begin(const std::string& stage, const std::string& detail) = 0;
  virtual void Sleep(double seconds) = 0;
  // As Begin does, if the job has restarted since the alert.
  virtual void InterruptIfCalledOff() const = 0;
  virtual void Say(const std::string& line) const = 0;
};

class Action {
 public:
  virtual ~Action() = default;

  // Carries out the stages that have not begun. What fails throws std::runtime_error.
  virtual void Run(Turn& turn) const = 0;
  // What Run would do, after "would".
  virtual std::string Describe(const Notice& notice) const = 0;
};

// The spec must be resolved, and outlive the action.
std::unique_ptr<Action> MakeSignalAction(const ActionSpec& spec);
std::unique_ptr<Action> MakeStopFileAction(const ActionSpec& spec);
std::unique_ptr<Action> MakeCommandAction(const ActionSpec& spec);
std::unique_ptr<Action> MakeControlAction(const ActionSpec& spec);

}  // namespace trainrules
