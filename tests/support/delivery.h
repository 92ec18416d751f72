#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "outputs/delivery/dispatcher.h"
#include "tests/support/harness.h"

namespace trainrules::testing {

// Of non_finite at step 12, and actions may run for it.
AlertChange Firing(const std::string& id, Severity severity = Severity::kCritical,
                   const std::string& caused_by = "");
// At step 20.
AlertChange Resolving(AlertChange change);
// Each as "id state".
std::vector<std::string> ChangesOf(const std::vector<Json>& lines);

// A dispatcher with its config and state in a temporary folder.
class DeliveryRig {
 public:
  // Ends the dispatcher that it had, as a restart does.
  Dispatcher& Start(const std::string& yaml, bool dry_run = false);
  void Stop() { dispatcher_.reset(); }
  Dispatcher* operator->() { return &*dispatcher_; }
  bool Drain(double seconds = 20);

  DeliveryConfig ConfigOf(const std::string& yaml) const;
  const TempDir& dir() const { return dir_; }
  std::string PathOf(const std::string& name) const { return dir_.path() + "/" + name; }
  // Of a JSON Lines file in the folder. A missing one has none.
  std::vector<std::string> ChangesIn(const std::string& name) const;
  std::string log() const;

 private:
  TempDir dir_;
  mutable std::mutex mutex_;
  std::string log_;
  std::optional<Dispatcher> dispatcher_;
};

}  // namespace trainrules::testing
