#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/eval/row.h"
#include "engine/language/program.h"

namespace trainrules {

// An operation that remembers something of each series.
class Memory {
 public:
  virtual ~Memory() = default;
  // `members` is above every row's member.
  virtual void Run(std::span<const Row> rows, size_t members, const double* input,
                   double* output) = 0;
};

// Makes a Memory of a State, which serves one series and has
//   void Rewind(const Node&, int64_t step);  // Forget the points from `step` on.
//   double Next(const Node&, const Sample&, double input);
template <typename State>
class PerSeries final : public Memory {
 public:
  explicit PerSeries(const Node& node) : node_(node) {}

  [[gnu::flatten]] void Run(std::span<const Row> rows, size_t members, const double* input,
                            double* output) override {
    if (states_.size() < members) states_.resize(members);
    const Node node = node_;  // A copy that stores to `output` cannot change.
    for (size_t i = 0; i < rows.size(); ++i) {
      State& state = states_[rows[i].member];
      if (rows[i].rewinds) state.Rewind(node, rows[i].sample.step);
      output[i] = state.Next(node, rows[i].sample, input[i]);
    }
  }

 private:
  Node node_;
  std::vector<State> states_;
};

// For the latest or the first stretch of a series.
std::unique_ptr<Memory> MakeWindow(const Node& node);
// For the latest share of all its points.
std::unique_ptr<Memory> MakeGrowingWindow(const Node& node);
// For any operation with memory.
std::unique_ptr<Memory> MakeMemory(const Node& node);

}  // namespace trainrules
