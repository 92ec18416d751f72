#include "readers/io/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <atomic>

namespace trainrules {

void Job::RunIfQueued() {
  {
    const std::lock_guard lock(mutex_);
    if (state_ != State::kQueued) return;
    state_ = State::kRunning;
  }
  try {
    work_();
  } catch (...) {
    error_ = std::current_exception();
  }
  {
    const std::lock_guard lock(mutex_);
    state_ = State::kDone;
  }
  done_.notify_all();
}

void Job::Wait() {
  RunIfQueued();
  Cancel();
  if (error_) std::rethrow_exception(error_);
}

void Job::Cancel() {
  std::unique_lock lock(mutex_);
  if (state_ == State::kQueued) state_ = State::kDone;
  done_.wait(lock, [this] { return state_ == State::kDone; });
}

ThreadPool::ThreadPool(size_t jobs) : jobs_(std::max<size_t>(jobs, 1)) {
  for (size_t i = 0; jobs_ > 1 && i < jobs_; ++i) threads_.emplace_back([this] { Serve(); });
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

std::shared_ptr<Job> ThreadPool::Submit(std::function<void()> work) {
  auto job = std::make_shared<Job>(std::move(work));
  if (threads_.empty()) return job;
  {
    const std::lock_guard lock(mutex_);
    // While every thread is busy, waiters run their own jobs; drop what they leave behind.
    while (!queue_.empty() && queue_.front().expired()) queue_.pop_front();
    queue_.push_back(job);
  }
  wake_.notify_one();
  return job;
}

void ThreadPool::ParallelFor(size_t count, const std::function<void(size_t)>& body) {
  std::atomic<size_t> next = 0;
  const auto take_turns = [&] {
    for (size_t i = next++; i < count; i = next++) body(i);
  };
  std::vector<std::shared_ptr<Job>> helpers = {std::make_shared<Job>(take_turns)};
  while (helpers.size() < std::min(count, jobs_)) helpers.push_back(Submit(take_turns));

  // Helpers refer to this frame, so all must end before an error leaves it.
  std::exception_ptr error;
  for (const auto& helper : helpers) {
    try {
      helper->Wait();
    } catch (...) {
      error = std::current_exception();
      next = count;
    }
  }
  if (error) std::rethrow_exception(error);
}

void ThreadPool::Serve() {
  while (true) {
    std::shared_ptr<Job> job;
    {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
      if (stopping_) return;
      job = queue_.front().lock();
      queue_.pop_front();
    }
    if (job) job->RunIfQueued();
  }
}

size_t AvailableCores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    return static_cast<size_t>(std::max(1, CPU_COUNT(&allowed)));
  }
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace trainrules
