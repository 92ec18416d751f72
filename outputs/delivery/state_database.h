#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "outputs/delivery/notice.h"

struct sqlite3;

namespace trainrules {

enum class DeliveryStatus : uint8_t { kPending, kSent, kFolded, kRefused };

struct DeliveryRow {
  std::string alert;
  AlertChange::State state = AlertChange::State::kFiring;
  std::string output;
  DeliveryStatus status = DeliveryStatus::kPending;
};

// A stage of an action was about to begin. Whether it then did is never known for sure.
struct StageRow {
  std::string alert;
  std::string action;
  std::string stage;
  std::string detail;
};

// Each list is oldest first.
struct StateRows {
  std::vector<Notice> notices;
  std::vector<DeliveryRow> deliveries;
  std::vector<StageRow> stages;

  bool empty() const { return notices.empty() && deliveries.empty() && stages.empty(); }
  void Append(StateRows later);
};

// The SQLite file of the state folder; docs/outputs.md gives its format. What fails throws
// std::runtime_error, and a file that this release must not touch DeliveryError.
class StateDatabase {
 public:
  static constexpr int kVersion = 1;

  // Without `can_lock`, it does without the file system's locks.
  StateDatabase(const std::filesystem::path& path, bool can_lock);

  StateRows Read();
  // All of them or none, and on the disk when it returns.
  void Write(const StateRows& rows);

 private:
  class Statement;

  // 0 for a new file.
  int64_t Version();
  void Execute(const std::string& sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace trainrules
