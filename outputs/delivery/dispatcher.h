#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "model/alert_change.h"
#include "outputs/delivery/counts.h"
#include "outputs/delivery/spec.h"

namespace trainrules {

// Takes alerts to the outputs and runs the actions, each on a thread of its own that blocks all
// signals. Safe to use from several threads.
class Dispatcher {
 public:
  struct Options {
    std::optional<std::filesystem::path> state_folder;  // Without one, state is kept in memory.
    bool dry_run = false;  // Actions only say what they would do. Outputs still send.
    // Gets one printable line at a time, without an ending, from any thread. It must not call the
    // dispatcher.
    std::function<void(const std::string&)> log;
  };

  // Throws DeliveryError for an unset variable or a wrong value, and for a state folder that is in
  // use or from a later release. One that cannot be written is only logged.
  Dispatcher(const DeliveryConfig& config, Options options);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  // Breaks off requests that are under way. They stay in the state folder's outbox.
  ~Dispatcher();

  // Waits for neither a receiver nor the disk. Returns false if this id and state were published
  // before, by this process or an earlier one. A repeat sends nothing again, but with `may_act` it
  // starts the actions that have not run. Resolving an unknown alert fires it first. Publish a
  // cause before its consequences. An alert that is waived goes nowhere.
  bool Publish(const AlertChange& change);

  // Resolves the alerts that an earlier process left firing and this one has not published, such
  // as those of a rule since removed. Call it once they have had their chance to fire again.
  void ResolveForgotten();

  // Throws DeliveryError and changes nothing if `config` cannot be used. What waits for an output
  // goes to the new output of the same name.
  void Reconfigure(const DeliveryConfig& config);

  // Retries sooner than usual, and returns whether all was sent, done and saved by the deadline.
  bool Drain(std::chrono::steady_clock::time_point deadline);

  DeliveryCounts Counts() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace trainrules
