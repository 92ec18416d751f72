#include "outputs/actions/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <ctime>
#include <sstream>
#include <vector>

#include "model/text.h"
#include "outputs/delivery/notice.h"
#include "outputs/descriptor.h"

namespace trainrules {
namespace {

constexpr std::array<std::pair<std::string_view, int>, 9> kSignals = {{{"hup", SIGHUP},
                                                                       {"int", SIGINT},
                                                                       {"quit", SIGQUIT},
                                                                       {"abrt", SIGABRT},
                                                                       {"kill", SIGKILL},
                                                                       {"usr1", SIGUSR1},
                                                                       {"usr2", SIGUSR2},
                                                                       {"alrm", SIGALRM},
                                                                       {"term", SIGTERM}}};

// Empty if the process is gone.
std::string ReadProc(const std::string& name) {
  try {
    return Descriptor::Open("/proc/" + name, O_RDONLY).ReadSmall();
  } catch (const std::system_error& error) {
    if (error.code().value() == ENOENT || error.code().value() == ESRCH) return "";
    throw std::system_error(error.code(), "cannot read /proc/" + name);
  }
}

}  // namespace

std::optional<pid_t> ParsePid(std::string_view text) {
  text = Trim(text);
  pid_t pid = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, pid).ptr != end || pid <= 0) return std::nullopt;
  return pid;
}

std::optional<int> ParseSignal(std::string_view text) {
  std::string word = Lowercase(text);
  if (word.starts_with("sig")) word.erase(0, 3);
  for (const auto& [name, number] : kSignals) {
    if (word == name || word == std::to_string(number)) return number;
  }
  return std::nullopt;
}

std::string SignalName(int signal) {
  for (const auto& [name, number] : kSignals) {
    if (number != signal) continue;
    std::string upper = "SIG";
    for (const char c : name) upper += IsLower(c) ? static_cast<char>(c - 'a' + 'A') : c;
    return upper;
  }
  return fmt::format("signal {}", signal);
}

std::optional<Process> Process::Find(pid_t pid) {
  // Counted from the field after the name, which can hold anything. See proc(5).
  constexpr size_t kState = 0;
  constexpr size_t kThreads = 17;
  constexpr size_t kStart = 19;
  const std::string stat = ReadProc(fmt::format("{}/stat", pid));
  std::istringstream stream(stat.substr(stat.rfind(')') + 1));
  std::vector<std::string> fields;
  for (std::string field; stream >> field;) fields.push_back(field);
  if (fields.size() <= kStart) return std::nullopt;
  // A process shows as a zombie once its first thread has ended, even while others run.
  if (fields[kState] == "X" || (fields[kState] == "Z" && fields[kThreads] == "1")) {
    return std::nullopt;
  }
  return Process(pid, std::stoull(fields[kStart]));
}

std::optional<Process> Process::FindAgain(const std::string& identity) {
  const auto pid = ParsePid(identity.substr(0, identity.find(':')));
  const auto process = pid ? Find(*pid) : std::nullopt;
  return process && process->Identity() == identity ? process : std::nullopt;
}

std::string Process::Identity() const {
  return fmt::format("{}:{}:{}", pid_, start_ticks_, Trim(ReadProc("sys/kernel/random/boot_id")));
}

double Process::StartTime() const {
  // In this order, a delay between the two clocks can only make it earlier.
  const double now = WallClock();
  timespec uptime{};
  ::clock_gettime(CLOCK_BOOTTIME, &uptime);
  const double boot =
      now - static_cast<double>(uptime.tv_sec) - static_cast<double>(uptime.tv_nsec) * 1e-9;
  return boot + static_cast<double>(start_ticks_) / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

bool Process::IsRunning() const {
  const auto now = Find(pid_);
  return now && now->start_ticks_ == start_ticks_;
}

bool Process::Signal(int signal) const {
  // Opened before the check, the handle cannot be another process's. Linux before 5.3 has none,
  // which leaves the instant between the check and the signal.
  const Descriptor handle(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  if (!IsRunning()) return false;
  const long result = handle ? ::syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0)
                             : ::kill(pid_, signal);
  if (result != 0 && errno != ESRCH) {
    FailWithErrno(fmt::format("cannot send {} to process {}", SignalName(signal), pid_));
  }
  return result == 0;
}

}  // namespace trainrules
