#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "cli/watch/ledger.h"
#include "model/alert_change.h"
#include "model/watch_status.h"

namespace trainrules {

// Turns the alerts as they now stand into the changes since they were last given.
class Publisher {
 public:
  using Publish = std::function<void(const AlertChange&)>;

  Publisher(Ledger& ledger, Publish publish) : ledger_(ledger), publish_(std::move(publish)) {}

  // `current` are the ids of faults that the running job still has. An alert that stays missing for
  // `grace` seconds has lost its data or its rule, and is resolved.
  void Update(std::span<const Alert> alerts, const std::set<std::string>& current, double now,
              double grace);
  // Then Update should be called now and then, even with the same alerts.
  bool misses_any() const { return misses_any_; }
  void AddTo(WatchStatus& status) const;

 private:
  struct Firing {
    Alert alert;
    bool may_act = false;
    std::optional<double> missing_since;
  };

  void Resolve(const Alert& alert);

  Ledger& ledger_;
  Publish publish_;
  std::map<std::string, Firing> firing_;
  std::set<std::string> resolved_;
  std::deque<Alert> recent_;
  bool misses_any_ = false;
};

}  // namespace trainrules
