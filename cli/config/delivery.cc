#include "cli/config/delivery.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "cli/config/builtins.h"
#include "engine/language/parser.h"
#include "outputs/actions/process.h"
#include "outputs/terminal.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

Setting ReadText(const Yaml& yaml) {
  try {
    CheckVariables(yaml.Text());
  } catch (const DeliveryError& error) {
    yaml.Fail("this is not a variable", error.what());
  }
  return {yaml.Text()};
}

double ReadSeconds(const Yaml& yaml, bool allows_zero = false) {
  constexpr double kLongest = 24 * 3600;
  const Syntax syntax = Parse(yaml.Scalar());
  const bool is_time =
      syntax.kind == Syntax::Kind::kDuration || syntax.kind == Syntax::Kind::kNumber;
  if (!is_time || !(syntax.number <= kLongest) || (syntax.number == 0 && !allows_zero)) {
    yaml.Fail("'" + yaml.key.text + "' takes a time of up to 24h", "for example: 30s or 5m");
  }
  return syntax.number;
}

double ReadPerMinute(const Yaml& yaml) {
  const std::string& text = yaml.Text();
  unsigned count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    yaml.Fail("'per_minute' takes a whole number", "0 means no limit");
  }
  return count;
}

int ReadSignal(const Yaml& yaml) {
  if (const auto signal = ParseSignal(yaml.Text())) return *signal;
  yaml.Fail("unknown signal '" + yaml.Text() + "'",
            "choose from: USR1, USR2, TERM, INT, HUP, QUIT, ABRT, ALRM, KILL");
}

bool IsName(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return IsLetter(c) || IsDigit(c) || c == '_' || c == '-' || c == '.';
  });
}

// An item of `outputs` or `actions`: `KIND: {KEY: VALUE}`, or `KIND: VALUE` for its main key.
class Item {
 public:
  Item(const Yaml& yaml, std::span<const std::string_view> kinds) {
    if (yaml.kind != Yaml::Kind::kMap || yaml.children.empty()) {
      yaml.Fail("write each item as '- KIND: {KEY: VALUE}'", "choose from: " + Join(kinds, ", "));
    }
    if (yaml.children.size() > 1) {
      const SourceText& key = yaml.children[1].key;
      throw LanguageError(key.origin, 0, "an item has one kind, and '" + key.text + "' is a second",
                          "indent it to make it a setting, or start a new item with '-'");
    }
    yaml.AllowKeys({kinds.begin(), kinds.end()});
    body_ = &yaml.children.front();
    kind_ = std::ranges::find(kinds, body_->key.text) - kinds.begin();
  }

  size_t kind() const { return kind_; }

  void AllowKeys(std::vector<std::string> keys) const {
    keys.insert(keys.end(), {"name", "severity"});
    if (!IsShort()) body_->AllowKeys(keys);
  }
  const Yaml* Find(std::string_view key) const { return IsShort() ? nullptr : body_->Find(key); }
  const Yaml& Main(std::string_view key) const { return IsShort() ? *body_ : body_->Require(key); }
  const Yaml& body() const { return *body_; }

  // `name` and `severity`. Unnamed items of one kind are "slack", "slack-2" and so on.
  template <typename Spec>
  void ReadCommon(Spec& spec, std::set<std::string>& names) const {
    if (const Yaml* severity = Find("severity")) {
      spec.severity = severity->Choice<Severity>(SeverityNames(), "severity");
    }
    if (const Yaml* name = Find("name")) {
      spec.name = name->Text();
      if (!IsName(spec.name)) name->Fail("a name takes letters, digits and _ - .");
      if (!names.insert(spec.name).second) name->Fail("the name '" + spec.name + "' is taken");
      return;
    }
    spec.name = body_->key.text;
    for (int count = 2; !names.insert(spec.name).second; ++count) {
      spec.name = body_->key.text + "-" + std::to_string(count);
    }
  }

  // What needs no variable or file can be checked now, with a place to show.
  template <typename Spec>
  void CheckValues(const Spec& spec, const fs::path& folder) const {
    if (!IsLiteral(*body_)) return;
    try {
      Resolved(spec, folder);
    } catch (const DeliveryError& error) {
      throw LanguageError(body_->key.origin, 0, error.what());
    }
  }

 private:
  bool IsShort() const {
    return body_->kind == Yaml::Kind::kScalar || body_->kind == Yaml::Kind::kList;
  }

  static bool IsLiteral(const Yaml& yaml) {
    return yaml.source.text.find("${") == std::string::npos &&
           std::ranges::all_of(yaml.children, [](const Yaml& child) {
             return child.key.text != "file" && IsLiteral(child);
           });
  }

  const Yaml* body_ = nullptr;
  size_t kind_ = 0;
};

std::vector<std::string> KeysOf(OutputSpec::Kind kind) {
  using enum OutputSpec::Kind;
  if (kind == kFile) return {"path", "send_resolved"};
  std::vector<std::string> keys = {"url", "send_resolved", "timeout", "per_minute", "ca_file"};
  if (kind == kWebhook || kind == kAlertmanager) keys.emplace_back("headers");
  if (kind == kAlertmanager) keys.emplace_back("resend");
  if (kind == kPagerDuty) keys.emplace_back("routing_key");
  if (kind == kEmail) keys.insert(keys.end(), {"from", "to", "username", "password", "tls"});
  return keys;
}

void ReadEmail(const Yaml& yaml, OutputSpec& output) {
  constexpr std::array<std::string_view, 3> kTlsNames = {"required", "optional", "off"};
  output.from = ReadSetting(yaml.Require("from"));
  const Yaml& to = yaml.Require("to");
  for (const Yaml& address : to.Items()) output.to.push_back(ReadSetting(address));
  if (output.to.empty()) to.Fail("'to' needs at least one address");
  if (yaml.Find("username") != nullptr || yaml.Find("password") != nullptr) {
    output.username = ReadSetting(yaml.Require("username"));
    output.password = ReadSetting(yaml.Require("password"));
  }
  const bool logs_in =
      !output.username.written.empty() || output.url.written.find('@') != std::string::npos;
  if (logs_in) output.tls = OutputSpec::Tls::kRequired;
  if (const Yaml* tls = yaml.Find("tls")) {
    output.tls = tls->Choice<OutputSpec::Tls>(kTlsNames, "use of TLS");
  }
}

OutputSpec ReadOutput(const Item& item) {
  using enum OutputSpec::Kind;
  OutputSpec output = OutputSpec::Of(static_cast<OutputSpec::Kind>(item.kind()));
  item.AllowKeys(KeysOf(output.kind));
  if (output.kind == kFile) {
    output.path = ReadSetting(item.Main("path"));
  } else if (output.kind == kPagerDuty) {
    output.routing_key = ReadSetting(item.Main("routing_key"));
    if (const Yaml* url = item.Find("url")) output.url = ReadSetting(*url);
  } else {
    output.url = ReadSetting(item.Main("url"));
  }
  if (output.kind == kEmail) ReadEmail(item.body(), output);
  if (const Yaml* value = item.Find("send_resolved")) output.send_resolved = value->Boolean();
  if (const Yaml* value = item.Find("timeout")) output.timeout_seconds = ReadSeconds(*value);
  if (const Yaml* value = item.Find("per_minute")) output.per_minute = ReadPerMinute(*value);
  if (const Yaml* value = item.Find("resend")) output.resend_seconds = ReadSeconds(*value);
  if (const Yaml* value = item.Find("ca_file")) output.ca_file = ReadSetting(*value);
  if (const Yaml* headers = item.Find("headers")) output.headers = ReadHeaders(*headers);
  return output;
}

void ReadSignalAction(const Item& item, ActionSpec& action) {
  item.AllowKeys(
      {"rules", "pid", "pid_file", "checkpoint_signal", "grace", "stop_signal", "kill_after"});
  const Yaml* pid = item.Find("pid");
  const Yaml* pid_file = item.Find("pid_file");
  if ((pid == nullptr) == (pid_file == nullptr)) {
    item.body().Fail("give either 'pid' or 'pid_file'", "for example: {pid_file: trainer.pid}");
  }
  if (pid != nullptr) action.pid = ReadSetting(*pid);
  if (pid_file != nullptr) action.path = ReadSetting(*pid_file);
  if (const Yaml* value = item.Find("checkpoint_signal"))
    action.checkpoint_signal = ReadSignal(*value);
  if (const Yaml* value = item.Find("stop_signal")) action.stop_signal = ReadSignal(*value);
  if (const Yaml* value = item.Find("grace")) {
    if (action.checkpoint_signal == 0) {
      value->Fail("'grace' is the time after 'checkpoint_signal', which is missing",
                  "the time between the stop signal and SIGKILL is 'kill_after'");
    }
    action.grace_seconds = ReadSeconds(*value, /*allows_zero=*/true);
  }
  if (const Yaml* value = item.Find("kill_after")) {
    action.kill_after_seconds = value->Text() == "never" ? kInfinity : ReadSeconds(*value);
  }
}

void ReadCommandAction(const Item& item, ActionSpec& action) {
  item.AllowKeys({"rules", "args", "timeout"});
  const Yaml& arguments = item.Main("args");
  if (arguments.kind != Yaml::Kind::kList || arguments.children.empty()) {
    arguments.Fail("give the program and its arguments as a list, since no shell runs it",
                   "for example: [scancel, \"${SLURM_JOB_ID}\"]");
  }
  for (const Yaml& argument : arguments.Items()) {
    const bool is_text = argument.kind != Yaml::Kind::kMap && !action.arguments.empty();
    action.arguments.push_back(is_text ? ReadText(argument) : ReadSetting(argument));
  }
  if (const Yaml* value = item.Find("timeout")) action.timeout_seconds = ReadSeconds(*value);
}

void ReadControlAction(const Item& item, ActionSpec& action) {
  constexpr uint64_t kMostSteps = 1000;
  item.AllowKeys({"rules", "path", "ask", "steps"});
  action.path = ReadSetting(item.Main("path"));
  if (const Yaml* ask = item.Find("ask"))
    action.ask = ask->Choice<ActionSpec::Ask>(AskNames(), "request");
  const Yaml* steps = item.Find("steps");
  if (steps == nullptr) return;
  if (action.ask == ActionSpec::Ask::kStop) steps->Fail("'steps' has no meaning for 'ask: stop'");
  const std::string& text = steps->Text();
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), action.steps);
  if (error != std::errc() || *end != '\0' || action.steps == 0 || action.steps > kMostSteps) {
    steps->Fail("expected a whole number from 1 to 1000");
  }
}

ActionSpec ReadAction(const Item& item) {
  ActionSpec action{.kind = static_cast<ActionSpec::Kind>(item.kind())};
  if (action.kind == ActionSpec::Kind::kSignal) {
    ReadSignalAction(item, action);
  } else if (action.kind == ActionSpec::Kind::kCommand) {
    ReadCommandAction(item, action);
  } else if (action.kind == ActionSpec::Kind::kControl) {
    ReadControlAction(item, action);
  } else {
    item.AllowKeys({"rules", "path"});
    action.path = ReadSetting(item.Main("path"));
  }
  return action;
}

// A mistyped name would leave the job running.
void ReadRuleFilter(const Yaml& yaml, const Config& config, ActionSpec& action) {
  std::vector<std::string> names;
  names.reserve(config.rules.size() + 1);
  for (const Rule& rule : config.rules) names.push_back(rule.spec.name);
  if (config.damaged_input) names.emplace_back(kDamagedInput);
  action.rules = yaml.Texts();
  for (const Yaml& pattern : yaml.Items()) {
    const auto fits = [&](const std::string& name) { return GlobMatches(pattern.Text(), name); };
    if (std::ranges::any_of(names, fits)) continue;
    pattern.Fail("no rule in use is called '" + pattern.Text() + "'",
                 Suggest(pattern.Text(), names));
  }
}

}  // namespace

Setting ReadSetting(const Yaml& yaml) {
  const bool is_file = yaml.kind == Yaml::Kind::kMap;
  if (is_file) yaml.AllowKeys({"file"});
  const Yaml& text = is_file ? yaml.Require("file") : yaml;
  if (text.Text().empty()) text.Fail("the value is empty");
  Setting setting = ReadText(text);
  setting.is_file = is_file;
  return setting;
}

std::vector<std::pair<std::string, Setting>> ReadHeaders(const Yaml& yaml) {
  std::vector<std::pair<std::string, Setting>> headers;
  for (const Yaml& header : yaml.Entries()) {
    if (!IsName(header.key.text)) {
      throw LanguageError(header.key.origin, 0, "this is not the name of a header");
    }
    headers.emplace_back(header.key.text, ReadSetting(header));
  }
  return headers;
}

DeliveryConfig ReadDelivery(const Yaml& yaml, const Config& config, const fs::path& folder) {
  DeliveryConfig delivery{.folder = folder};
  if (const Yaml* job = yaml.Find("job")) delivery.job = ReadSetting(*job);
  if (const Yaml* outputs = yaml.Find("outputs")) {
    std::set<std::string> names;
    for (const Yaml& entry : outputs->Items()) {
      const Item item(entry, OutputKindNames());
      OutputSpec& output = delivery.outputs.emplace_back(ReadOutput(item));
      item.ReadCommon(output, names);
      item.CheckValues(output, folder);
    }
  }
  if (const Yaml* actions = yaml.Find("actions")) {
    std::set<std::string> names;
    for (const Yaml& entry : actions->Items()) {
      const Item item(entry, ActionKindNames());
      ActionSpec& action = delivery.actions.emplace_back(ReadAction(item));
      if (const Yaml* rules = item.Find("rules")) {
        ReadRuleFilter(*rules, config, action);
        action.severity = Severity::kWarning;  // Whoever names a rule means its warnings too.
      }
      item.ReadCommon(action, names);
      item.CheckValues(action, folder);
    }
  }
  return delivery;
}

DeliveryConfig DeliveryFor(const Config& config) {
  DeliveryConfig delivery = config.delivery;
  if (!delivery.job.written.empty()) return delivery;
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::string job = host.data();
  if (!config.sources.empty()) {
    job += ":" + NormalPath(config.sources.front().path).string();
    if (job.ends_with('/')) job.pop_back();
  }
  job = Printable(job);
  for (size_t at = 0; (at = job.find("${", at)) != std::string::npos; at += 3) job.insert(at, "$");
  delivery.job.written = job;
  return delivery;
}

}  // namespace trainrules
