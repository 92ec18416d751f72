#include "tests/support/delivery.h"

#include "cli/config/delivery.h"
#include "outputs/thread.h"

namespace trainrules::testing {

AlertChange Firing(const std::string& id, Severity severity, const std::string& caused_by) {
  return {.alert = {.id = id,
                    .rule = "non_finite",
                    .run = ".",
                    .severity = severity,
                    .step = 12,
                    .since_step = 11,
                    .time = 1'700'000'012,
                    .series = {Series{{.name = "train/loss"}}},
                    .message = "alert " + id,
                    .advice = "Lower the learning rate.",
                    .caused_by = caused_by},
          .may_act = true};
}

AlertChange Resolving(AlertChange change) {
  change.alert.resolved = Point{20};
  change.state = AlertChange::State::kResolved;
  change.may_act = false;
  return change;
}

std::vector<std::string> ChangesOf(const std::vector<Json>& lines) {
  std::vector<std::string> changes;
  changes.reserve(lines.size());
  for (const Json& line : lines) changes.push_back(line["id"].text() + " " + line["state"].text());
  return changes;
}

Dispatcher& DeliveryRig::Start(const std::string& yaml, bool dry_run) {
  Stop();
  const auto log = [this](const std::string& line) {
    const std::lock_guard lock(mutex_);
    log_ += line + "\n";
  };
  return dispatcher_.emplace(ConfigOf(yaml), Dispatcher::Options{PathOf("state"), dry_run, log});
}

bool DeliveryRig::Drain(double seconds) { return dispatcher_->Drain(After(seconds)); }

DeliveryConfig DeliveryRig::ConfigOf(const std::string& yaml) const {
  Origins origins;
  return DeliveryFor(ParseConfig(PathOf("config.yaml"), yaml, origins));
}

std::vector<std::string> DeliveryRig::ChangesIn(const std::string& name) const {
  if (!std::filesystem::exists(PathOf(name))) return {};
  return ChangesOf(Json::ParseLines(ReadFile(PathOf(name))));
}

std::string DeliveryRig::log() const {
  const std::lock_guard lock(mutex_);
  return log_;
}

}  // namespace trainrules::testing
