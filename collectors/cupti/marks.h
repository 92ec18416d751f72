#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "collectors/cupti/client.h"
#include "collectors/cupti/work.h"

namespace trainrules::cupti {

// The trainer's steps and its waits for data, on their way from its threads to the tracer's. The
// lock is never held across a call to CUPTI or to the file system.
class Marks {
 public:
  // The process's own. A forked child has a new one, since the lock may have been held.
  static Marks& OfProcess();

  // Without a number, it follows the step before.
  void EndStep(int64_t step);
  void BeginLoad();
  void EndLoad();

  // Boundaries are kept only while it is open, which is while work is traced.
  void Open(const Client& client);
  void Close();
  // Does nothing once the trainer has marked a step.
  void EndSlice(bool is_warm_up);

  struct News {
    std::vector<Boundary> boundaries;
    uint64_t lost_steps = 0;
    bool has_steps = false;
    double step_seconds = kUnknown;  // Of the last one.
  };
  News Take();

 private:
  static constexpr size_t kMostBoundaries = 10'000;
  static constexpr size_t kMostLoads = 256;  // In a step.

  Nanos Now() const;
  void Add(Boundary boundary);
  void AddLoad(Nanos end);

  std::atomic<const Client*> client_ = nullptr;
  std::mutex mutex_;
  News news_;
  int64_t last_step_ = -1;
  Clock::time_point last_step_end_;

  bool has_loader_ = false;
  int open_loads_ = 0;
  Nanos loading_since_ = 0;
  std::vector<Period> loads_;
  bool lacks_loads_ = false;
};

}  // namespace trainrules::cupti
