#include "tests/support/watch_rig.h"

#include <fstream>
#include <set>

namespace trainrules::testing {
namespace {

std::vector<std::string> Distinct(const std::vector<AlertChange>& changes, bool only_acted_on) {
  std::set<std::string> ids;
  std::vector<std::string> alerts;
  for (const auto& [alert, state, may_act] : changes) {
    if ((only_acted_on && !may_act) || !ids.insert(alert.id).second) continue;
    alerts.push_back(alert.rule + "@" +
                     (alert.step == kNoStep ? "null" : std::to_string(alert.step)));
  }
  return alerts;
}

}  // namespace

WatchRig::WatchRig(const std::string& config, bool use_events)
    : config_(std::make_shared<Config>(
          ParseConfig(dir_.path() + "/c.yaml", "sources: [data]\n" + config, origins_))),
      use_events_(use_events) {}

void WatchRig::Start() {
  watcher_.reset();
  watcher_.emplace(
      config_, Watcher::Options{
                   dir_.path() + "/state", 2, use_events_, {}, [this](const AlertChange& change) {
                     changes_.push_back(change);
                   }});
  Settle();
}

bool WatchRig::StepUntil(const std::function<bool()>& holds) {
  for (const SteadyTime deadline = After(20); Now() < deadline;) {
    const SteadyTime next = watcher_->Step();
    if (holds()) return true;
    watcher_->alarm().Wait(std::min(next, After(0.02)));
  }
  return false;
}

void WatchRig::Settle() {
  watcher_->Drain(/*to_the_end=*/false);
  if (!StepUntil([this] { return watcher_->IsDrained(); }))
    throw std::runtime_error("it never settled");
}

Report WatchRig::Finish() {
  watcher_->Drain(/*to_the_end=*/true);
  if (!StepUntil([this] { return watcher_->IsDrained(); }))
    throw std::runtime_error("it never finished");
  return watcher_->MakeFinalReport();
}

void WatchRig::Write(const std::string& name, std::string_view bytes) const {
  dir_.Write("data/" + name, bytes);
}

void WatchRig::Append(const std::string& name, std::string_view bytes) const {
  AppendToFile(PathOf(name), bytes);
}

std::vector<std::string> WatchRig::Fired() const { return Distinct(changes_, false); }
std::vector<std::string> WatchRig::ActedOn() const { return Distinct(changes_, true); }

void AppendToFile(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary | std::ios::app) << bytes;
}

std::string RulesProgram() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "rules";
}

}  // namespace trainrules::testing
