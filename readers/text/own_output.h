#pragma once

#include <string_view>

namespace trainrules {

// Tells the lines that this program prints from a job's. Its output is often redirected into the
// folder that it reads, or shares a file with the job's, and an alert quotes the job's metrics.
class OwnOutput {
 public:
  // Give it each line in order.
  bool Covers(std::string_view line);

 private:
  bool is_in_block_ = false;  // Indented lines then belong to a heading of ours.
};

}  // namespace trainrules
