#include "collectors/host/process_tree.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "collectors/host/kernel_files.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

pid_t PidIn(std::string_view text) {
  const double number = kernel::Number(text).value_or(0);
  return number > 0 && number < 0x1p31 ? static_cast<pid_t>(number) : 0;
}

std::optional<ProcessState> ReadState(const fs::path& folder, pid_t pid) {
  // Counted from the field after the name, which can hold anything. See proc(5).
  enum Field : uint8_t { kState = 0, kParent, kUser = 11, kSystem, kThreads = 17, kStart = 19 };
  static const auto ticks_per_second = static_cast<double>(::sysconf(_SC_CLK_TCK));
  const std::string stat = kernel::Read(folder / "stat");
  const auto fields = kernel::Split(std::string_view(stat).substr(stat.rfind(')') + 1), " \n");
  if (fields.size() <= kStart) return std::nullopt;
  const auto number = [&](Field field) { return kernel::Number(fields[field]).value_or(0); };
  return ProcessState{pid, PidIn(fields[kParent]), static_cast<uint64_t>(number(kStart)),
                      (number(kUser) + number(kSystem)) / ticks_per_second,
                      fields[kState] == "Z" && number(kThreads) <= 1};
}

}  // namespace

ProcessTree::ProcessTree(fs::path proc, pid_t root, std::set<pid_t> pruned)
    : proc_(std::move(proc)), root_(root), strangers_(std::move(pruned)) {}

std::vector<ProcessState> ProcessTree::Scan() {
  const bool is_first = !std::exchange(has_scanned_, true);
  std::vector<ProcessState> found;
  std::multimap<pid_t, ProcessState> by_parent;
  std::set<pid_t> strangers;
  std::error_code error;
  for (fs::directory_iterator entry(proc_, error), end; !error && entry != end;
       entry.increment(error)) {
    const pid_t pid = PidIn(entry->path().filename().native());
    if (pid == 0) continue;
    strangers.insert(pid);
    if (strangers_.contains(pid)) continue;
    const std::optional<ProcessState> state = ReadState(entry->path(), pid);
    if (!state) continue;
    const auto known = members_.find(pid);
    if (known == members_.end() ? is_first && pid == root_ : known->second == state->start_ticks) {
      found.push_back(*state);
    } else {
      by_parent.emplace(state->parent, *state);
    }
  }
  members_.clear();
  for (size_t i = 0; i < found.size(); ++i) {
    const pid_t pid = found[i].pid;
    members_[pid] = found[i].start_ticks;
    strangers.erase(pid);
    for (auto [child, end] = by_parent.equal_range(pid); child != end; ++child) {
      found.push_back(child->second);
    }
  }
  strangers_ = std::move(strangers);
  std::erase_if(found, [](const ProcessState& one) { return one.is_zombie; });
  return found;
}

JobProcesses::JobProcesses(const CollectorSource& source)
    : source_(source), tree_(source.proc, 0) {}

std::vector<ProcessState> JobProcesses::Scan() {
  const pid_t root = source_.pid_file.empty() ? source_.pid : PidIn(kernel::Read(source_.pid_file));
  if (std::exchange(root_, root) != root) tree_ = ProcessTree(source_.proc, root);
  return root == 0 ? std::vector<ProcessState>() : tree_.Scan();
}

}  // namespace trainrules
