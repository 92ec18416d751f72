#pragma once

#include <optional>
#include <string>

#include "collectors/cupti/client.h"
#include "collectors/cupti/duty_cycle.h"
#include "collectors/cupti/log_file.h"
#include "collectors/cupti/marks.h"
#include "collectors/cupti/reducer.h"

namespace trainrules::cupti {

// Switches tracing on and off, and moves what it finds to the log. Only the constructor runs on a
// thread of the trainer's, and it touches no file. Any failure ends tracing for good, and is told
// once.
class Tracer {
 public:
  Tracer(const Settings& settings, Marks& marks);

  double tick_seconds() const { return cycle_.tick(); }
  // Returns whether tracing goes on.
  bool Tick();
  // For the exit.
  void Finish();
  // For a tracer that cannot have a thread.
  void Stop(const std::string& reason);

 private:
  enum class State : uint8_t { kTracing, kDraining, kResting };

  static Client* Connect(const Settings& settings, std::string& failure);
  void Advance();
  bool Flush();
  void Collect();
  void StartWindow();
  void Trace();
  void EndWindow();
  void Summarise();
  void Beat();
  void Tell(const std::string& text);

  const DutyCycle cycle_;
  Marks& marks_;
  std::string failure_;
  Client* client_;  // Null if there is none, or once it is given up.
  LogFile log_;
  Reducer reducer_;

  State state_ = State::kResting;
  Clock::time_point now_ = Clock::now();
  Clock::time_point complete_until_;
  Clock::time_point last_beat_;
  Clock::time_point last_summary_ = now_;
  std::optional<Clock::time_point> first_work_;
  std::optional<Clock::time_point> last_slice_;
  std::optional<Clock::time_point> window_start_;
  Clock::time_point window_end_;
  double rest_until_ = 0;  // A Unix time.
  size_t step_ends_ = 0;
  bool has_steps_ = false;
  double step_seconds_ = kUnknown;
  int unanswered_flushes_ = 0;
  bool has_told_of_silence_ = false;
};

}  // namespace trainrules::cupti
