#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/eval/row.h"
#include "engine/rule.h"

namespace trainrules {

// Applies a query's `prefer` and `unless_run_has`. Each takes effect from the first sample of the
// series that fits it, so nothing depends on what comes later.
class Roster {
 public:
  explicit Roster(const Query& query) : query_(query) {}

  // Call for each new series of the run. Returns whether it becomes the query's next member.
  bool Offer(const Series& series, uint64_t sequence);
  void DropRetired(std::vector<Row>& rows) const;
  bool IsRetired(uint32_t member) const { return members_[member].retired_from != kNever; }
  // The series that switched the query off, if one has.
  const Series* switched_off_by() const { return switched_off_by_; }

 private:
  static constexpr uint64_t kNever = UINT64_MAX;

  struct Member {
    bool is_preferred = false;
    bool is_evaluation = false;
    uint64_t retired_from = kNever;
  };

  void Retire(Member& member, uint64_t sequence);

  const Query& query_;
  std::vector<Member> members_;
  const Series* switched_off_by_ = nullptr;
  std::array<bool, 2> has_preferred_{};  // In training, and in evaluation.
  bool any_retired_ = false;
};

}  // namespace trainrules
