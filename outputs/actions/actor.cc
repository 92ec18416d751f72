#include "outputs/actions/actor.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"

namespace trainrules {
namespace {

// Recorded last, so that a replay neither repeats a failure nor finds a new target for the alert.
constexpr const char* kEndStage = "end";

std::unique_ptr<Action> MakeAction(const ActionSpec& spec) {
  if (spec.kind == ActionSpec::Kind::kSignal) return MakeSignalAction(spec);
  if (spec.kind == ActionSpec::Kind::kStopFile) return MakeStopFileAction(spec);
  if (spec.kind == ActionSpec::Kind::kControl) return MakeControlAction(spec);
  return MakeCommandAction(spec);
}

}  // namespace

class Actor::AlertTurn : public Turn {
 public:
  AlertTurn(Actor& actor, const Notice& notice) : actor_(actor), notice_(notice) {}

  const Notice& notice() const override { return notice_; }

  std::optional<std::string> Begun(const std::string& stage) const override {
    return actor_.stages_.Find(notice_.id, actor_.spec_.name, stage);
  }

  bool Begin(const std::string& stage, const std::string& detail) override {
    if (Begun(stage)) return false;
    InterruptIfCalledOff();
    actor_.WaitUntilSaved(Record(stage, detail));
    return true;
  }

  void Sleep(double seconds) override {
    actor_.alarm_.Wait(After(seconds));
    if (actor_.alarm_.stopped()) throw Interrupted();
  }

  void InterruptIfCalledOff() const override {
    const std::lock_guard lock(actor_.mutex_);
    if (actor_.alarm_.stopped() || actor_.tasks_.front().is_cancelled) throw Interrupted();
  }

  void Say(const std::string& line) const override { actor_.log_(Prefix() + line); }

  uint64_t Record(const std::string& stage, const std::string& detail) const {
    return actor_.stages_.Add({notice_.id, actor_.spec_.name, stage, detail});
  }

  std::string Prefix() const {
    return fmt::format("action {} for {} ({}): ", actor_.spec_.name, notice_.rule, notice_.id);
  }

 private:
  Actor& actor_;
  const Notice& notice_;
};

Actor::Actor(ActionSpec spec, StageLog& stages, bool dry_run, Log log)
    : spec_(std::move(spec)),
      stages_(stages),
      dry_run_(dry_run),
      log_(std::move(log)),
      action_(MakeAction(spec_)),
      counts_{.name = spec_.name},
      thread_(StartThread([this] { Work(); })) {}

Actor::~Actor() {
  Stop();
  thread_.join();
}

void Actor::Offer(const std::shared_ptr<const Notice>& notice) {
  const auto fits = [&](const std::string& pattern) { return GlobMatches(pattern, notice->rule); };
  if (notice->severity < spec_.severity) return;
  if (!spec_.rules.empty() && std::ranges::none_of(spec_.rules, fits)) return;
  const std::lock_guard lock(mutex_);
  tasks_.push_back({notice});
  alarm_.Wake();
}

void Actor::Withdraw(const std::string& id, bool job_restarted) {
  const std::lock_guard lock(mutex_);
  for (Task& task : tasks_) {
    if (task.notice->id != id) continue;
    task.is_over = true;
    task.is_cancelled |= job_restarted;
  }
}

bool Actor::IsBusy() const {
  const std::lock_guard lock(mutex_);
  return !tasks_.empty() && (!tasks_.front().was_held_up || stages_.state().error().empty());
}

ActionCounts Actor::Counts() const {
  const std::lock_guard lock(mutex_);
  ActionCounts counts = counts_;
  counts.pending = tasks_.size();
  return counts;
}

void Actor::Work() {
  while (!alarm_.stopped()) {
    std::unique_lock lock(mutex_);
    const auto notice = tasks_.empty() ? nullptr : tasks_.front().notice;
    lock.unlock();
    if (notice == nullptr) {
      alarm_.Wait();
      continue;
    }
    TakeTurn(*notice);
    lock.lock();
    tasks_.pop_front();
  }
}

void Actor::TakeTurn(const Notice& notice) {
  AlertTurn turn(*this, notice);
  if (turn.Begun(kEndStage)) return;
  bool failed = false;
  try {
    if (dry_run_) {
      turn.Say("dry run: would " + action_->Describe(notice));
      return;
    }
    action_->Run(turn);
  } catch (const Turn::Interrupted&) {
    if (!alarm_.stopped()) turn.Say("called off, since the alert is over");
    return;
  } catch (const std::runtime_error& error) {
    log_("error: " + turn.Prefix() + error.what());
    failed = true;
  }
  if (!dry_run_) turn.Record(kEndStage, failed ? "failed" : "done");
  const std::lock_guard lock(mutex_);
  ++(failed ? counts_.failed : counts_.done);
}

void Actor::WaitUntilSaved(uint64_t ticket) {
  const StateFolder& state = stages_.state();
  while (true) {
    const bool is_saved = state.IsSaved(ticket);
    const bool is_held_up = !is_saved && !state.error().empty();
    {
      const std::lock_guard lock(mutex_);
      for (Task& task : tasks_) task.was_held_up |= is_held_up;
      const Task& task = tasks_.front();
      if (task.is_cancelled || (task.is_over && task.was_held_up)) throw Turn::Interrupted();
    }
    if (is_saved) return;
    // A stage that is on record and not carried out is lost, so a working disk is waited for.
    if (is_held_up && alarm_.stopped()) throw Turn::Interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(is_held_up ? 100 : 1));
  }
}

}  // namespace trainrules
