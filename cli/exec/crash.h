#pragma once

#include <string>
#include <string_view>

#include "collectors/collector.h"

namespace trainrules::exec {

// What the collectors have seen that can explain a crash.
struct MachineSigns {
  void Observe(const Readings& readings, double time);

  std::string gpu_fault;  // "Xid 79 on GPU 0".
  bool is_hardware = false;
  double gpu_fault_time = 0;
  double oom_kills = 0;
  double oom_kill_time = 0;
};

struct Crash {
  std::string cause;     // rules/builtin/job_crashed.yaml gives advice by its first words.
  std::string evidence;  // The line of output that shows it, if one does.
};

// Why a job ended with this wait status at `time`. `output` is the end of its captured output.
Crash Diagnose(int wait_status, std::string_view output, const MachineSigns& signs, double time);

}  // namespace trainrules::exec
