#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "model/watch_status.h"
#include "outputs/delivery/counts.h"
#include "outputs/terminal.h"

namespace trainrules {

// A few lines at the foot of an interactive terminal, redrawn in place. Elsewhere it writes
// nothing. For one thread at a time.
class StatusView {
 public:
  StatusView(std::ostream& stream, const Terminal& terminal);
  StatusView(const StatusView&) = delete;
  StatusView& operator=(const StatusView&) = delete;
  ~StatusView() { Erase(); }

  // Writes only if something visible has changed.
  void Draw(const WatchStatus& status, const DeliveryCounts& delivery = {});
  // Call it before anything else is printed to the terminal.
  void Erase();

 private:
  std::string Erasure() const;

  std::ostream& stream_;
  Terminal terminal_;
  std::vector<std::string> drawn_;
};

}  // namespace trainrules
