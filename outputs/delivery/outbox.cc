#include "outputs/delivery/outbox.h"

#include <algorithm>

namespace trainrules {
namespace {

using State = AlertChange::State;

}  // namespace

Outbox::Outbox(StateFolder& state, StateRows& earlier) : state_(state) {
  std::map<std::pair<std::string, State>, NoticePointer> notices;
  for (Notice& row : earlier.notices) {
    const auto notice = std::make_shared<const Notice>(std::move(row));
    notices[{notice->id, notice->state}] = notice;
    if (notice->is_firing()) {
      Open(notice);
    } else {
      records_[notice->id].firing.reset();
    }
  }
  for (const DeliveryRow& row : earlier.deliveries) {
    const NoticePointer& notice = notices[{row.alert, row.state}];
    if (notice == nullptr) continue;
    if (notice->is_firing()) records_[row.alert].firing_status[row.output] = row.status;
    if (row.status == DeliveryStatus::kPending) queues_[row.output].push_back(notice);
  }
}

Outbox::Record& Outbox::Open(NoticePointer firing) {
  if (!firing->caused_by.empty()) consequences_.emplace(firing->caused_by, firing->id);
  Record& record = records_[firing->id];
  record = {.order = records_.size(),
            .severity = firing->severity,
            .caused_by = firing->caused_by,
            .heading = firing->heading,
            .fired_when_over = firing->is_over};
  record.firing = std::move(firing);
  return record;
}

bool Outbox::Publish(const AlertChange& change, const std::string& job,
                     std::span<const OutputSpec> outputs) {
  const std::lock_guard lock(mutex_);
  StateRows rows;
  if (!records_.contains(change.alert.id)) {
    rows.notices.push_back(MakeNotice(change.alert, State::kFiring, job));
    Open(std::make_shared<const Notice>(rows.notices.back()));
  }
  Record& record = records_.at(change.alert.id);
  record.is_seen = true;
  if (record.firing == nullptr) return false;

  QueueFiring(record, outputs, rows);
  if (change.state == State::kResolved) {
    Resolve(record, MakeNotice(change.alert, State::kResolved, job), outputs, rows);
  }
  const bool is_new = !rows.notices.empty();
  Save(std::move(rows));
  return is_new;
}

void Outbox::QueueFiring(Record& record, std::span<const OutputSpec> outputs, StateRows& rows) {
  for (const OutputSpec& output : outputs) {
    if (record.severity < output.severity) continue;
    if (!record.firing_status.emplace(output.name, DeliveryStatus::kPending).second) continue;
    // Behind a rate limit, a flood of warnings must not delay a page. The first may be under way.
    std::deque<NoticePointer>& queue = queues_[output.name];
    auto place = queue.end();
    if (output.PagesPeople() && !queue.empty()) {
      place = std::find_if(queue.begin() + 1, queue.end(),
                           [&](const auto& other) { return other->severity < record.severity; });
    }
    queue.insert(place, record.firing);
    rows.deliveries.push_back({record.firing->id, State::kFiring, output.name});
  }
}

void Outbox::Resolve(Record& record, Notice notice, std::span<const OutputSpec> outputs,
                     StateRows& rows) {
  // Receivers match the end to the beginning by these, and the job may have moved to another host.
  notice.job = record.firing->job;
  notice.severity = record.firing->severity;
  notice.raised_at = record.firing->raised_at;
  record.firing.reset();
  const auto resolved = std::make_shared<const Notice>(notice);
  for (const OutputSpec& output : outputs) {
    if (!output.send_resolved || !record.firing_status.contains(output.name)) continue;
    queues_[output.name].push_back(resolved);
    rows.deliveries.push_back({notice.id, State::kResolved, output.name});
  }
  rows.notices.push_back(std::move(notice));
}

std::vector<Outbox::Record*> Outbox::FiringRecords() {
  std::vector<Record*> firing;
  for (auto& [id, record] : records_) {
    if (record.firing != nullptr) firing.push_back(&record);
  }
  std::ranges::sort(firing, {}, &Record::order);
  return firing;
}

void Outbox::CatchUp(std::span<const OutputSpec> outputs) {
  const std::lock_guard lock(mutex_);
  StateRows rows;
  for (Record* record : FiringRecords()) {
    if (record->is_seen) QueueFiring(*record, outputs, rows);
  }
  Save(std::move(rows));
}

void Outbox::ResolveForgotten(std::span<const OutputSpec> outputs) {
  const std::lock_guard lock(mutex_);
  StateRows rows;
  for (Record* record : FiringRecords()) {
    if (!record->is_seen) Resolve(*record, ForgottenNotice(*record->firing), outputs, rows);
  }
  Save(std::move(rows));
}

void Outbox::Save(StateRows rows) {
  if (!rows.empty()) state_.Save(std::move(rows));
}

Outbox::NoticePointer Outbox::Next(const std::string& output) const {
  const std::lock_guard lock(mutex_);
  const auto queue = queues_.find(output);
  return queue == queues_.end() || queue->second.empty() ? nullptr : queue->second.front();
}

void Outbox::Finish(const std::string& output, DeliveryStatus status) {
  const std::lock_guard lock(mutex_);
  std::deque<NoticePointer>& queue = queues_.at(output);
  const Notice& notice = *queue.front();
  if (notice.is_firing()) records_.at(notice.id).firing_status[output] = status;
  Save({.deliveries = {{notice.id, notice.state, output, status}}});
  queue.pop_front();
}

void Outbox::Postpone(const std::string& output) {
  const std::lock_guard lock(mutex_);
  std::deque<NoticePointer>& queue = queues_.at(output);
  const std::string id = queue.front()->id;
  std::ranges::stable_partition(queue, [&](const auto& notice) { return notice->id != id; });
}

size_t Outbox::CountPending(const std::string& output) const {
  const std::lock_guard lock(mutex_);
  const auto queue = queues_.find(output);
  return queue == queues_.end() ? 0 : queue->second.size();
}

bool Outbox::IsCovered(const Notice& notice, const OutputSpec& output) const {
  if (!output.PagesPeople()) return false;
  const std::lock_guard lock(mutex_);
  const auto reaches_output = [&](const Record& record) {
    const auto status = record.firing_status.find(output.name);
    return status != record.firing_status.end() &&
           (status->second == DeliveryStatus::kSent || status->second == DeliveryStatus::kPending);
  };
  const Record* record = &records_.at(notice.id);
  if (!notice.is_firing()) {
    // An incident has to be closed, but a message that told the end needs no second one.
    return !reaches_output(*record) ||
           (record->fired_when_over && output.kind != OutputSpec::Kind::kPagerDuty);
  }
  // The count ends a circle of causes.
  for (size_t left = records_.size(); left > 0; --left) {
    const auto cause = records_.find(record->caused_by);
    if (cause == records_.end() || cause->first == notice.id) break;
    record = &cause->second;
    if (record->severity >= notice.severity && reaches_output(*record)) return true;
  }
  return false;
}

std::vector<std::string> Outbox::Consequences(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> headings;
  for (auto [entry, end] = consequences_.equal_range(id); entry != end; ++entry) {
    headings.push_back(records_.at(entry->second).heading);
  }
  return headings;
}

std::vector<Outbox::NoticePointer> Outbox::FiringAt(const std::string& output) const {
  const std::lock_guard lock(mutex_);
  std::vector<NoticePointer> notices;
  for (const auto& [id, record] : records_) {
    const auto status = record.firing_status.find(output);
    if (record.firing != nullptr && status != record.firing_status.end() &&
        status->second == DeliveryStatus::kSent) {
      notices.push_back(record.firing);
    }
  }
  return notices;
}

bool Outbox::IsFiring(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto record = records_.find(id);
  return record != records_.end() && record->second.firing != nullptr;
}

}  // namespace trainrules
