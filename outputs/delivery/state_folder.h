#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "outputs/delivery/log.h"
#include "outputs/delivery/state_database.h"
#include "outputs/descriptor.h"
#include "outputs/thread.h"

namespace trainrules {

// Holds the lock on a state folder and saves rows to it in the background. While the disk refuses
// them, they wait in memory. Without a folder it saves nothing. Safe to use from several threads.
class StateFolder {
 public:
  // Throws DeliveryError if another watcher has the folder, or a later release wrote it.
  StateFolder(std::optional<std::filesystem::path> folder, Log log);
  StateFolder(const StateFolder&) = delete;
  StateFolder& operator=(const StateFolder&) = delete;
  ~StateFolder();

  // What earlier processes saved.
  StateRows TakeEarlier() { return std::move(earlier_); }

  // Saves them together, and returns a ticket for IsSaved.
  uint64_t Save(StateRows rows);
  bool IsSaved(uint64_t ticket) const;
  bool IsAllSaved() const;
  // Why the last write failed, or "".
  std::string error() const;

 private:
  void Lock();
  void Open();
  void Work();
  bool WriteWaiting();
  void SetError(const std::string& error);

  std::optional<std::filesystem::path> folder_;
  Log log_;
  Descriptor lock_;
  bool can_lock_ = true;
  std::optional<StateDatabase> database_;
  bool has_read_ = false;
  StateRows earlier_;

  mutable std::mutex mutex_;
  StateRows waiting_;
  uint64_t last_ticket_ = 0;
  uint64_t saved_ticket_ = 0;
  std::string error_;

  Alarm alarm_;
  std::thread thread_;
};

}  // namespace trainrules
