#pragma once

#include <string>
#include <vector>

#include "engine/eval/evaluation.h"

namespace trainrules {

// Remembers the series of a case's `blame` for as long as an alert could name them.
class BlameLog {
 public:
  // `selectors` must outlive it.
  explicit BlameLog(const std::vector<Selector>& selectors) : selectors_(selectors) {}

  void Offer(const Series& series, std::vector<Destination>& destinations);
  // Drops what no row to come, and none that `evaluation` holds, can refer to.
  void Forget(const Evaluation& evaluation);

  // "; most to blame: a (40%), b (12%)", from the points that the row's worker and device logged
  // before it in its step. Empty if there are none.
  std::string Describe(const Row& row) const;

 private:
  const std::vector<Selector>& selectors_;
  std::vector<Row> rows_;
};

}  // namespace trainrules
