#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/harness.h"

namespace trainrules::testing {

// A program that a test starts. It is killed when it goes out of scope, or when the tests die.
class OutsideProgram {
 public:
  // It is looked for among those that `./dev test` unpacked, and then on the PATH.
  explicit OutsideProgram(std::vector<std::string> words, const std::string& input = "");
  OutsideProgram(const OutsideProgram&) = delete;
  OutsideProgram& operator=(const OutsideProgram&) = delete;
  ~OutsideProgram();

  pid_t pid() const { return pid_; }
  // stdout and stderr so far.
  std::string output() const { return ReadFile(dir_.path() + "/output"); }
  // Throws if it ends without printing `text`, or takes 20 s.
  void AwaitOutput(const std::string& text);
  bool IsRunning();
  // The exit status, or 128 plus the signal. Throws after 20 s.
  int Wait();

 private:
  TempDir dir_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace trainrules::testing
