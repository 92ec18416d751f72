#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace trainrules {

// Totals are since this process began.

struct OutputCounts {
  std::string name;
  uint64_t pending = 0;
  uint64_t sent = 0;
  uint64_t folded = 0;   // Not sent, because the cause was.
  uint64_t refused = 0;  // Given up, because the receiver will never take them.
  uint64_t failed_attempts = 0;
  std::string error;  // Of the last attempt, if it failed.
};

struct ActionCounts {
  std::string name;
  uint64_t pending = 0;
  uint64_t done = 0;
  uint64_t failed = 0;
};

struct DeliveryCounts {
  std::vector<OutputCounts> outputs;
  std::vector<ActionCounts> actions;
  std::string state_error;  // Why the state folder cannot be written at present, or empty.
};

}  // namespace trainrules
