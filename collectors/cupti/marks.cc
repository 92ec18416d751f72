#include "collectors/cupti/marks.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace trainrules::cupti {
namespace {

// Never destroyed, as other threads can mark while the process exits. It is made when the library
// loads, since a fork could leave the guard of a local static locked.
Marks* const kMarks = [] {
  alignas(Marks) static std::array<std::byte, sizeof(Marks)> room;
  pthread_atfork(nullptr, nullptr, [] { new (room.data()) Marks; });
  return new (room.data()) Marks;
}();

}  // namespace

Marks& Marks::OfProcess() { return *kMarks; }

Nanos Marks::Now() const {
  const Client* client = client_;
  return client == nullptr ? 0 : client->Now();
}

void Marks::EndStep(int64_t step) {
  Boundary boundary;
  if (const Client* client = client_)
    boundary = {.time = client->Now(), .call = client->NumberACall()};
  const Clock::time_point now = Clock::now();
  const std::lock_guard lock(mutex_);
  if (std::exchange(news_.has_steps, true)) news_.step_seconds = Seconds(now - last_step_end_);
  last_step_end_ = now;
  boundary.step = last_step_ = step == kNoStep ? last_step_ + 1 : step;
  Add(std::move(boundary));
}

void Marks::EndSlice(bool is_warm_up) {
  Boundary boundary{.time = Now(), .is_warm_up = is_warm_up};
  const std::lock_guard lock(mutex_);
  if (!news_.has_steps) Add(std::move(boundary));
}

void Marks::Add(Boundary boundary) {
  if (client_ == nullptr || boundary.time == 0) return;
  if (news_.boundaries.size() == kMostBoundaries) {
    ++news_.lost_steps;
    return;
  }
  if (open_loads_ > 0) AddLoad(boundary.time);
  boundary.taken = Clock::now();
  boundary.unix_time = UnixTime();
  boundary.knows_loader = !std::exchange(lacks_loads_, false) && has_loader_;
  boundary.loads = std::exchange(loads_, {});
  news_.boundaries.push_back(std::move(boundary));
}

void Marks::BeginLoad() {
  const Nanos now = Now();
  const std::lock_guard lock(mutex_);
  has_loader_ = true;
  if (open_loads_++ == 0) loading_since_ = now;
}

void Marks::EndLoad() {
  const Nanos now = Now();
  const std::lock_guard lock(mutex_);
  if (open_loads_ == 1 && now > 0) AddLoad(now);
  open_loads_ = std::max(open_loads_ - 1, 0);
}

void Marks::AddLoad(Nanos end) {
  const Nanos start = std::exchange(loading_since_, end);
  if (loads_.size() == kMostLoads) {
    lacks_loads_ = true;
  } else if (start < end) {
    loads_.push_back({start, end});
  }
}

void Marks::Open(const Client& client) {
  const std::lock_guard lock(mutex_);
  loads_.clear();
  client_ = &client;
}

void Marks::Close() {
  const std::lock_guard lock(mutex_);
  client_ = nullptr;
}

Marks::News Marks::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(news_, {.has_steps = news_.has_steps, .step_seconds = news_.step_seconds});
}

}  // namespace trainrules::cupti
