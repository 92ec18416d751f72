#include "outputs/delivery/spec.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "outputs/actions/process.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 6> kOutputKinds = {"file",      "webhook",      "slack",
                                                          "pagerduty", "alertmanager", "email"};
constexpr std::array<std::string_view, 4> kActionKinds = {"signal", "stop_file", "command",
                                                          "control"};
constexpr std::array<std::string_view, 3> kAsks = {"tensors", "profile", "stop"};

bool IsControl(char c) { return static_cast<uint8_t>(c) < 0x20 || c == 0x7F; }

// Says which key is wrong, and never what its value is.
class Resolver {
 public:
  Resolver(std::string owner, const fs::path& folder) : owner_(std::move(owner)), folder_(folder) {}

  void Require(bool holds, std::string_view key, std::string_view problem) const {
    if (!holds) throw DeliveryError(Join(std::array{std::string_view(owner_), key, problem}, ": "));
  }

  void Text(std::string_view key, Setting& setting) const {
    try {
      setting.Resolve(folder_);
    } catch (const DeliveryError& error) {
      Require(false, key, error.what());
    }
  }

  void Line(std::string_view key, Setting& setting) const {
    Text(key, setting);
    Require(std::ranges::none_of(setting.value, IsControl), key,
            "it holds a line break or another control character");
  }

  void Path(std::string_view key, Setting& setting) const {
    if (setting.written.empty()) return;
    Line(key, setting);
    Require(!setting.value.empty(), key, "it is empty");
    setting.value = PathFrom(folder_, setting.value);
  }

  void Url(Setting& setting, const std::string& scheme) const {
    Line("url", setting);
    const std::string url = Lowercase(setting.value);
    Require(url.starts_with(scheme + "://") || url.starts_with(scheme + "s://"), "url",
            "it must start with " + scheme + ":// or " + scheme + "s://");
    Require(url.find(' ') == std::string::npos, "url", "it holds a space");
  }

  void Address(std::string_view key, Setting& setting) const {
    Line(key, setting);
    const std::string& address = setting.value;
    Require(std::ranges::count(address, '@') == 1 && !address.starts_with('@') &&
                !address.ends_with('@') && address.find_first_of(" <>,;\"") == std::string::npos,
            key, "give a plain address, such as ml@example.com, and several as a list");
  }

 private:
  std::string owner_;
  const fs::path& folder_;
};

}  // namespace

std::span<const std::string_view> OutputKindNames() { return kOutputKinds; }
std::span<const std::string_view> ActionKindNames() { return kActionKinds; }
std::span<const std::string_view> AskNames() { return kAsks; }

OutputSpec OutputSpec::Of(Kind kind) {
  OutputSpec output{.kind = kind, .name = std::string(kOutputKinds.at(static_cast<size_t>(kind)))};
  if (kind == Kind::kSlack || kind == Kind::kEmail) {
    output.severity = Severity::kWarning;
    output.per_minute = 60;
  } else if (kind == Kind::kPagerDuty) {
    output.severity = Severity::kCritical;
    output.per_minute = 120;
    output.url.written = "https://events.pagerduty.com/v2/enqueue";
  } else if (kind == Kind::kAlertmanager) {
    output.resend_seconds = 60;
  }
  return output;
}

OutputSpec Resolved(OutputSpec output, const fs::path& folder) {
  const Resolver resolve("output " + output.name, folder);
  resolve.Path("path", output.path);
  if (output.kind == OutputSpec::Kind::kFile) return output;

  const bool is_email = output.kind == OutputSpec::Kind::kEmail;
  resolve.Url(output.url, is_email ? "smtp" : "http");
  resolve.Path("ca_file", output.ca_file);
  for (auto& [name, setting] : output.headers) resolve.Line(name, setting);
  resolve.Line("routing_key", output.routing_key);
  resolve.Line("username", output.username);
  resolve.Line("password", output.password);
  if (is_email) resolve.Address("from", output.from);
  for (Setting& address : output.to) resolve.Address("to", address);
  return output;
}

ActionSpec Resolved(ActionSpec action, const fs::path& folder) {
  const Resolver resolve("action " + action.name, folder);
  resolve.Path(action.kind == ActionSpec::Kind::kSignal ? "pid_file" : "path", action.path);
  resolve.Line("pid", action.pid);
  resolve.Require(action.pid.written.empty() || ParsePid(action.pid.value).has_value(), "pid",
                  "it must be a whole number above 0");
  for (Setting& argument : action.arguments) resolve.Text("args", argument);
  action.folder = folder;
  return action;
}

DeliveryConfig Resolved(DeliveryConfig config) {
  if (config.outputs.empty() && config.actions.empty()) return config;
  Resolver("the config", config.folder).Line("job", config.job);
  for (OutputSpec& output : config.outputs) output = Resolved(output, config.folder);
  for (ActionSpec& action : config.actions) action = Resolved(action, config.folder);
  return config;
}

}  // namespace trainrules
