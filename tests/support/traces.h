#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trainrules::testing {

// Writes the trace of a job on a GPU, laid out as PyTorch's profiler does it. Times are in
// microseconds from the start.
class TraceWriter {
 public:
  static constexpr double kUnixStart = 1'700'001'000;

  explicit TraceWriter(int rank = 0);

  void Step(int64_t step, double start, double length);
  void Loader(double start, double length);
  void Operation(std::string_view name, double start, double length);
  // With the call that launches it, and the arrows between the two.
  void Kernel(std::string_view name, double launch, double start, double length, int stream = 7,
              std::string_view category = "kernel");
  // `name` and `args` are written as they are.
  void Event(std::string_view category, std::string_view name, double start, double length,
             std::string_view args = "", int stream = 0);
  void Raw(std::string_view event);

  // What has been written since the last call.
  std::string Take();
  std::string Finish();

 private:
  std::string text_;
  std::string_view separator_;
  int64_t correlation_ = 0;
};

}  // namespace trainrules::testing
