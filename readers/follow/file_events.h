#pragma once

#include <map>
#include <string>
#include <vector>

namespace trainrules {

// Sleeps until inotify hints at a change. Network file systems give no hints, and the kernel limits
// how many folders can have them, so nothing may depend on one.
class FileEvents {
 public:
  struct Hint {
    std::string path;
    bool changes_folder = false;  // The name came or went.
  };

  explicit FileEvents(bool enabled);
  FileEvents(const FileEvents&) = delete;
  FileEvents& operator=(const FileEvents&) = delete;
  ~FileEvents();

  void AddFolder(const std::string& folder);
  // Returns early for a hint or a call of Interrupt.
  std::vector<Hint> Wait(double seconds);
  // From any thread.
  void Interrupt() const;

 private:
  int events_;
  int interrupt_;
  std::map<int, std::string> folders_;
};

}  // namespace trainrules
