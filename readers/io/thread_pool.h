#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace trainrules {

// Work that runs once: on a pool thread, or else on the first thread that waits for it. Since a
// waiter only ever blocks on work that is running, jobs can wait for jobs without deadlock.
class Job {
 public:
  explicit Job(std::function<void()> work) : work_(std::move(work)) {}

  // Rethrows what the work threw.
  void Wait();
  // After this the work has ended or will never start.
  void Cancel();

 private:
  friend class ThreadPool;
  enum class State { kQueued, kRunning, kDone };

  void RunIfQueued();

  std::function<void()> work_;
  std::mutex mutex_;
  std::condition_variable done_;
  State state_ = State::kQueued;
  std::exception_ptr error_;
};

class ThreadPool {
 public:
  // With one job there are no threads: all work runs where it is waited for.
  explicit ThreadPool(size_t jobs);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  size_t jobs() const { return jobs_; }
  std::shared_ptr<Job> Submit(std::function<void()> work);
  // Calls body(0) ... body(count - 1), on the caller's thread and any that are free.
  void ParallelFor(size_t count, const std::function<void(size_t)>& body);

 private:
  void Serve();

  size_t jobs_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::weak_ptr<Job>> queue_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

// The cores that this process may run on.
size_t AvailableCores();

}  // namespace trainrules
