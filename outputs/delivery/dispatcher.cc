#include "outputs/delivery/dispatcher.h"

#include <algorithm>
#include <mutex>

#include "outputs/actions/actor.h"
#include "outputs/delivery/courier.h"
#include "outputs/terminal.h"

namespace trainrules {
namespace {

Log OneLineAtATime(Log log) {
  return [log = std::move(log), mutex = std::make_shared<std::mutex>()](const std::string& line) {
    const std::lock_guard lock(*mutex);
    if (log) log(Printable(line));
  };
}

// Keeps the workers whose spec is the same, and ends the others before their successors begin.
template <typename Worker, typename Spec, typename Make>
void Replace(std::vector<std::unique_ptr<Worker>>& workers, const std::vector<Spec>& specs,
             const Make& make) {
  std::vector<std::unique_ptr<Worker>> next(specs.size());
  for (std::unique_ptr<Worker>& worker : workers) {
    const auto same = std::ranges::find(specs, worker->spec());
    if (same == specs.end()) {
      worker->Stop();
    } else {
      next[same - specs.begin()] = std::move(worker);
    }
  }
  workers.clear();
  for (size_t i = 0; i < specs.size(); ++i) {
    workers.push_back(next[i] != nullptr ? std::move(next[i]) : make(specs[i]));
  }
}

}  // namespace

struct Dispatcher::Parts {
  explicit Parts(Options options)
      : dry_run(options.dry_run),
        log(OneLineAtATime(std::move(options.log))),
        state(std::move(options.state_folder), log),
        earlier(state.TakeEarlier()),
        outbox(state, earlier),
        stages(state, earlier.stages) {
    earlier = {};
  }

  void Apply(DeliveryConfig resolved) {
    config = std::move(resolved);
    Replace(couriers, config.outputs,
            [&](const OutputSpec& spec) { return std::make_unique<Courier>(spec, outbox, log); });
    Replace(actors, config.actions, [&](const ActionSpec& spec) {
      auto actor = std::make_unique<Actor>(spec, stages, dry_run, log);
      for (const auto& [id, notice] : actionable) actor->Offer(notice);
      return actor;
    });
    outbox.CatchUp(config.outputs);
    for (const auto& courier : couriers) courier->RetryNow();
  }

  void OfferToActors(const AlertChange& change) {
    const Alert& alert = change.alert;
    if (change.state == AlertChange::State::kResolved) {
      actionable.erase(alert.id);
      for (const auto& actor : actors) actor->Withdraw(alert.id, alert.ended_by_restart);
    } else if (!change.may_act) {
      actionable.erase(alert.id);
    } else if (outbox.IsFiring(alert.id) && !actionable.contains(alert.id)) {
      const auto notice =
          std::make_shared<const Notice>(MakeNotice(alert, change.state, config.job.value));
      actionable[alert.id] = notice;
      for (const auto& actor : actors) actor->Offer(notice);
    }
  }

  bool dry_run;
  Log log;
  StateFolder state;
  StateRows earlier;  // Only while the next two are made.
  Outbox outbox;
  StageLog stages;

  std::mutex mutex;  // For all below.
  DeliveryConfig config;
  std::map<std::string, Outbox::NoticePointer> actionable;  // For actions that are added later.
  std::vector<std::unique_ptr<Courier>> couriers;
  std::vector<std::unique_ptr<Actor>> actors;
};

Dispatcher::Dispatcher(const DeliveryConfig& config, Options options) {
  DeliveryConfig resolved = Resolved(config);
  parts_ = std::make_unique<Parts>(std::move(options));
  parts_->Apply(std::move(resolved));
}

Dispatcher::~Dispatcher() {
  for (const auto& courier : parts_->couriers) courier->Stop();
  for (const auto& actor : parts_->actors) actor->Stop();
}

bool Dispatcher::Publish(const AlertChange& change) {
  if (change.alert.waiver) return true;
  const std::lock_guard lock(parts_->mutex);
  const bool is_new =
      parts_->outbox.Publish(change, parts_->config.job.value, parts_->config.outputs);
  for (const auto& courier : parts_->couriers) courier->Wake();
  parts_->OfferToActors(change);
  return is_new;
}

void Dispatcher::ResolveForgotten() {
  const std::lock_guard lock(parts_->mutex);
  parts_->outbox.ResolveForgotten(parts_->config.outputs);
  for (const auto& courier : parts_->couriers) courier->Wake();
}

void Dispatcher::Reconfigure(const DeliveryConfig& config) {
  DeliveryConfig resolved = Resolved(config);
  const std::lock_guard lock(parts_->mutex);
  parts_->Apply(std::move(resolved));
}

bool Dispatcher::Drain(SteadyTime deadline) {
  std::unique_lock lock(parts_->mutex);
  for (const auto& courier : parts_->couriers) {
    courier->Hurry(true);
    courier->RetryNow();
  }
  const auto is_worth_waiting = [&] {
    return std::ranges::any_of(parts_->couriers,
                               [&](const auto& one) { return one->CanProgressBy(deadline); }) ||
           std::ranges::any_of(parts_->actors, [](const auto& one) { return one->IsBusy(); }) ||
           (!parts_->state.IsAllSaved() && parts_->state.error().empty());
  };
  while (Now() < deadline && is_worth_waiting()) {
    lock.unlock();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    lock.lock();
  }
  for (const auto& courier : parts_->couriers) courier->Hurry(false);
  const auto is_idle = [](const auto& worker) { return worker->Counts().pending == 0; };
  return std::ranges::all_of(parts_->couriers, is_idle) &&
         std::ranges::all_of(parts_->actors, is_idle) && parts_->state.IsAllSaved();
}

DeliveryCounts Dispatcher::Counts() const {
  const std::lock_guard lock(parts_->mutex);
  DeliveryCounts counts{.state_error = parts_->state.error()};
  for (const auto& courier : parts_->couriers) counts.outputs.push_back(courier->Counts());
  for (const auto& actor : parts_->actors) counts.actions.push_back(actor->Counts());
  return counts;
}

}  // namespace trainrules
