#pragma once

#include <cstdint>
#include <vector>

#include "model/sample.h"

namespace trainrules {

// A sample on its way through one query.
struct Row {
  Row(const Sample& sample, uint64_t sequence, uint32_t member, uint32_t restarts, bool rewinds)
      : sample(sample),
        sequence(sequence),
        decided(sequence),
        member(member),
        restarts(restarts & ((1U << 29) - 1)),
        rewinds(rewinds) {}

  Sample sample;
  uint64_t sequence = 0;  // Its place among the run's samples.
  uint64_t decided = 0;   // The sequence at which it could be evaluated: later if it had to wait.
  uint32_t member = 0;    // Its series, numbered within the query.
  uint32_t restarts : 29 = 0;   // How often the run has started again before it.
  bool rewinds : 1 = false;     // Its step is lower than the last of its series.
  bool opens_step : 1 = false;  // In a query across series: the first of the rows to compare.
  bool late : 1 = false;        // In such a query: its step had already been evaluated.
};

// Rows, and for each the values that it takes from joined series.
struct RowTable {
  std::vector<Row> rows;
  std::vector<double> joined;  // Row by row, one for each of Machine::joined_nodes().

  void Clear() {
    rows.clear();
    joined.clear();
  }
};

}  // namespace trainrules
