#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/alerts/trigger.h"

namespace trainrules {

// Turns one rule's transitions on one run into alerts. All series that offend at the same time
// share an alert, which names the first and ends when the last has recovered.
class AlertBook {
 public:
  // The last alert then stays open and takes all later offences.
  static constexpr size_t kMostAlerts = 1000;

  struct Entry {
    Alert alert;
    uint64_t sequence = 0;  // Of the sample at which it fired.
    uint32_t restarts = 0;
    std::set<const Series*> members;
    size_t firing = 0;
  };

  AlertBook(std::string run, std::string rule) : run_(std::move(run)), rule_(std::move(rule)) {}

  // Call in the order in which transitions were decided.
  void Apply(Transition transition);

  const std::vector<Entry>& entries() const { return entries_; }

  struct Offender {
    size_t entry = 0;
    uint32_t member = 0;  // Of its case.
  };
  using Offenders = std::map<std::pair<const Case*, const Series*>, Offender>;
  // The series that are firing now.
  const Offenders& offenders() const { return firing_; }

 private:
  size_t FindOrOpen(Transition& transition);

  std::string run_;
  std::string rule_;
  std::vector<Entry> entries_;
  std::map<Severity, size_t, std::greater<>> open_;
  Offenders firing_;
  std::map<uint32_t, uint64_t> episodes_;  // By restart.
};

}  // namespace trainrules
