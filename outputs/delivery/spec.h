#pragma once

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/alert.h"
#include "outputs/delivery/setting.h"

namespace trainrules {

struct OutputSpec {
  enum class Kind : uint8_t { kFile, kWebhook, kSlack, kPagerDuty, kAlertmanager, kEmail };
  enum class Tls : uint8_t { kRequired, kOptional, kOff };

  Kind kind = Kind::kFile;
  std::string name;  // Unique. The state folder knows the output by it.
  Severity severity = Severity::kInfo;
  bool send_resolved = true;
  double timeout_seconds = 10;
  double per_minute = 0;      // 0 is no limit.
  double resend_seconds = 0;  // 0 is never.
  Setting path;
  Setting url;
  Setting ca_file;
  std::vector<std::pair<std::string, Setting>> headers;
  Setting routing_key;
  Setting from;
  std::vector<Setting> to;
  Setting username;
  Setting password;
  Tls tls = Tls::kOptional;

  // With the severity and limits that suit the kind.
  static OutputSpec Of(Kind kind);
  bool PagesPeople() const {
    return kind == Kind::kSlack || kind == Kind::kPagerDuty || kind == Kind::kEmail;
  }

  friend bool operator==(const OutputSpec&, const OutputSpec&) = default;
};

struct ActionSpec {
  enum class Kind : uint8_t { kSignal, kStopFile, kCommand, kControl };
  enum class Ask : uint8_t { kTensors, kProfile, kStop };

  Kind kind = Kind::kSignal;
  std::string name;  // Unique. The state folder knows the action by it.
  Severity severity = Severity::kCritical;
  std::vector<std::string> rules;  // Patterns. With none, every rule fits.
  Setting pid;
  Setting path;               // The pid file, the stop file or the hook's folder.
  int checkpoint_signal = 0;  // 0 is none.
  double grace_seconds = 60;
  int stop_signal = SIGTERM;
  double kill_after_seconds = 120;  // Infinite for never.
  std::vector<Setting> arguments;
  double timeout_seconds = 60;
  std::filesystem::path folder;  // Where a command runs. Set by Resolved.
  Ask ask = Ask::kTensors;
  uint64_t steps = 3;

  friend bool operator==(const ActionSpec&, const ActionSpec&) = default;
};

// Indexed by the enums.
std::span<const std::string_view> OutputKindNames();
std::span<const std::string_view> ActionKindNames();
std::span<const std::string_view> AskNames();

// What a config says about everything from an alert onwards.
struct DeliveryConfig {
  Setting job;  // Tells receivers this job's alerts from another's, which can have the same ids.
  std::vector<OutputSpec> outputs;
  std::vector<ActionSpec> actions;
  std::filesystem::path folder;  // Where relative paths start.
};

// Each reads the variables and secret files, checks the values, and throws DeliveryError.
OutputSpec Resolved(OutputSpec output, const std::filesystem::path& folder);
ActionSpec Resolved(ActionSpec action, const std::filesystem::path& folder);
DeliveryConfig Resolved(DeliveryConfig config);

}  // namespace trainrules
