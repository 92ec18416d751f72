#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "outputs/delivery/spec.h"
#include "outputs/delivery/state_folder.h"

namespace trainrules {

// Every alert so far, and what each output has had of it and still awaits. It works in memory and
// mirrors each change to the state folder. Safe to use from several threads.
class Outbox {
 public:
  using NoticePointer = std::shared_ptr<const Notice>;

  // Takes the notices and deliveries of `earlier`.
  Outbox(StateFolder& state, StateRows& earlier);

  // Returns whether the change is new.
  bool Publish(const AlertChange& change, const std::string& job,
               std::span<const OutputSpec> outputs);
  // Queues what is firing for the outputs that have not had it.
  void CatchUp(std::span<const OutputSpec> outputs);
  void ResolveForgotten(std::span<const OutputSpec> outputs);

  // The first in the output's queue, or null.
  NoticePointer Next(const std::string& output) const;
  // Takes the first off the queue.
  void Finish(const std::string& output, DeliveryStatus status);
  // Moves the first, and what else waits of its alert, to the end of the queue.
  void Postpone(const std::string& output);
  size_t CountPending(const std::string& output) const;

  // Whether the output needs no word of this, since it has the cause or the whole story.
  bool IsCovered(const Notice& notice, const OutputSpec& output) const;
  // The headings of the alerts that follow from this one.
  std::vector<std::string> Consequences(const std::string& id) const;
  // What the output has been sent and is still firing.
  std::vector<NoticePointer> FiringAt(const std::string& output) const;
  bool IsFiring(const std::string& id) const;

 private:
  struct Record {
    size_t order = 0;
    Severity severity = Severity::kInfo;
    std::string caused_by;
    std::string heading;
    bool fired_when_over = false;
    bool is_seen = false;                                 // Published in this process.
    NoticePointer firing;                                 // Null once it has resolved.
    std::map<std::string, DeliveryStatus> firing_status;  // By output.
  };

  Record& Open(NoticePointer firing);
  void QueueFiring(Record& record, std::span<const OutputSpec> outputs, StateRows& rows);
  void Resolve(Record& record, Notice notice, std::span<const OutputSpec> outputs, StateRows& rows);
  std::vector<Record*> FiringRecords();
  void Save(StateRows rows);

  StateFolder& state_;
  mutable std::mutex mutex_;
  std::map<std::string, Record> records_;
  std::multimap<std::string, std::string> consequences_;
  std::map<std::string, std::deque<NoticePointer>> queues_;
};

}  // namespace trainrules
