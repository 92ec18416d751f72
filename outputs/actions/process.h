#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trainrules {

// Nothing for 0 and below, which would mean many processes.
std::optional<pid_t> ParsePid(std::string_view text);
// "TERM", "SIGTERM" or "15". Nothing for a signal that makes no sense to send.
std::optional<int> ParseSignal(std::string_view text);
std::string SignalName(int signal);

// One process, and never a later one that has its pid.
class Process {
 public:
  // Nothing if none runs under that pid.
  static std::optional<Process> Find(pid_t pid);
  // Nothing if the process with that identity has ended.
  static std::optional<Process> FindAgain(const std::string& identity);

  pid_t pid() const { return pid_; }
  // Differs for any other process, after a reboot too.
  std::string Identity() const;
  // Unix seconds, up to a clock tick early.
  double StartTime() const;
  bool IsRunning() const;
  // Returns false if it has ended. Throws std::system_error.
  bool Signal(int signal) const;

 private:
  Process(pid_t pid, uint64_t start_ticks) : pid_(pid), start_ticks_(start_ticks) {}

  pid_t pid_;
  uint64_t start_ticks_;
};

}  // namespace trainrules
