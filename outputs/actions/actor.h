#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "outputs/actions/action.h"
#include "outputs/actions/stage_log.h"
#include "outputs/delivery/counts.h"

namespace trainrules {

// Runs one action for one alert after another, on a thread of its own.
class Actor {
 public:
  Actor(ActionSpec spec, StageLog& stages, bool dry_run, Log log);
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;
  ~Actor();

  const ActionSpec& spec() const { return spec_; }
  // Queues it if the action is meant for it.
  void Offer(const std::shared_ptr<const Notice>& notice);
  // The alert has ended. Its turn still comes, unless the job has restarted since or the state
  // folder has held it up.
  void Withdraw(const std::string& id, bool job_restarted);
  // False while only the state folder's recovery can get it further.
  bool IsBusy() const;
  ActionCounts Counts() const;
  // Starts what the destructor waits for.
  void Stop() { alarm_.Stop(); }

 private:
  class AlertTurn;

  struct Task {
    std::shared_ptr<const Notice> notice;
    bool is_over = false;
    bool is_cancelled = false;
    bool was_held_up = false;
  };

  void Work();
  void TakeTurn(const Notice& notice);
  // For the first task. Throws Turn::Interrupted if it must not go on.
  void WaitUntilSaved(uint64_t ticket);

  const ActionSpec spec_;
  StageLog& stages_;
  bool dry_run_;
  Log log_;
  std::unique_ptr<Action> action_;

  mutable std::mutex mutex_;
  std::deque<Task> tasks_;  // The first is under way.
  ActionCounts counts_;

  Alarm alarm_;
  std::thread thread_;
};

}  // namespace trainrules
