#pragma once

#include <mutex>

#include "cli/command.h"
#include "model/alert_change.h"
#include "outputs/status/status_view.h"

namespace trainrules {

// All that a watcher prints, kept clear of the live view. Safe to use from several threads.
class Screen {
 public:
  Screen(Console& console, bool as_json_lines)
      : console_(console),
        as_json_lines_(as_json_lines),
        view_(console.err, console.err_terminal) {}

  void Print(const AlertChange& change);
  // Text that is printable and complete, but for its last line ending.
  void Log(const std::string& text);
  void Draw(const WatchStatus& status, const DeliveryCounts& counts);
  void Conclude(const Report& report);

 private:
  Console& console_;
  bool as_json_lines_;
  std::mutex mutex_;
  StatusView view_;
};

}  // namespace trainrules
