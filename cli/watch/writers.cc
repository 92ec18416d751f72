#include "cli/watch/writers.h"

#include <unistd.h>

#include <array>
#include <charconv>

namespace trainrules {
namespace {

std::string HostName() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

// "events.out.tfevents.TIME.HOST.PID.N"
std::optional<Process> WriterOf(std::string_view name) {
  constexpr std::string_view kMarker = "tfevents.";
  static const std::string host = "." + HostName() + ".";
  const size_t marker = name.find(kMarker);
  if (marker == std::string_view::npos) return std::nullopt;
  name.remove_prefix(marker + kMarker.size());
  int64_t created = 0;
  name.remove_prefix(std::from_chars(name.data(), name.data() + name.size(), created).ptr -
                     name.data());
  if (!name.starts_with(host)) return std::nullopt;
  name.remove_prefix(host.size());
  const std::optional<pid_t> pid = ParsePid(name.substr(0, name.find('.')));
  std::optional<Process> process = pid ? Process::Find(*pid) : std::nullopt;
  if (!process || process->StartTime() > static_cast<double>(created) + 2) return std::nullopt;
  // Containers of one pod share a host name but not their pids, so the number alone proves nothing.
  std::error_code ignored;
  const auto program =
      std::filesystem::read_symlink("/proc/" + std::to_string(*pid) + "/exe", ignored);
  return program.filename().native().starts_with("python") ? process : std::nullopt;
}

}  // namespace

void Writers::AddFrom(const RunPlan& run) {
  for (const StreamPlan& stream : run.streams) {
    const std::string name = stream.front().path.filename();
    if (name.find("tfevents") == std::string::npos || !looked_at_.insert(name).second) continue;
    if (const std::optional<Process> process = WriterOf(name)) {
      running_.push_back(*process);
      any_seen_ = true;
    } else if (running_.empty()) {
      any_seen_ = false;  // The job may go on somewhere else.
    }
  }
}

bool Writers::AnyRunning() {
  std::erase_if(running_, [](const Process& process) { return !process.IsRunning(); });
  return !running_.empty();
}

}  // namespace trainrules
