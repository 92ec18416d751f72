#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "outputs/delivery/state_folder.h"

namespace trainrules {

// Which stages of which actions have begun, in this process or an earlier one. Safe to use from
// several threads.
class StageLog {
 public:
  StageLog(StateFolder& state, std::span<const StageRow> earlier) : state_(state) {
    for (const StageRow& row : earlier) details_[{row.alert, row.action, row.stage}] = row.detail;
  }

  const StateFolder& state() const { return state_; }

  // The detail of a stage that has begun.
  std::optional<std::string> Find(const std::string& alert, const std::string& action,
                                  const std::string& stage) const {
    const std::lock_guard lock(mutex_);
    const auto found = details_.find({alert, action, stage});
    return found == details_.end() ? std::nullopt : std::optional(found->second);
  }

  // Returns the state folder's ticket.
  uint64_t Add(const StageRow& row) {
    const std::lock_guard lock(mutex_);
    details_[{row.alert, row.action, row.stage}] = row.detail;
    return state_.Save({.stages = {row}});
  }

 private:
  StateFolder& state_;
  mutable std::mutex mutex_;
  std::map<std::tuple<std::string, std::string, std::string>, std::string> details_;
};

}  // namespace trainrules
