// The library's entry for the CUDA driver, and the life of the tracer's thread.

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cmath>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "collectors/cupti/tracer.h"

namespace trainrules::cupti {
namespace {

// A stuck disk or GPU delays the trainer's exit by no more than this.
constexpr auto kLongestExit = std::chrono::seconds(2);

class TracerThread {
 public:
  TracerThread() : tracer_(Settings::FromEnvironment(), Marks::OfProcess()) {}

  void Start() {
    // It inherits the mask. It must take none of the trainer's signals, and a closed pipe or a
    // limit on file sizes must give it an error in place of one.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      std::thread(&TracerThread::Run, this).detach();
    } catch (const std::exception& error) {
      tracer_.Stop(std::string("cannot start a thread: ") + error.what());
      is_done_ = true;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void Finish() {
    if (getpid() != pid_) return;  // A forked child has the exit handler, but not the thread.
    std::unique_lock lock(mutex_);
    is_exiting_ = true;
    changed_.notify_all();
    is_abandoned_ = !changed_.wait_for(lock, kLongestExit, [&] { return is_done_; });
  }

 private:
  void Run() {
    pthread_setname_np(pthread_self(), "trainrules");
    std::unique_lock lock(mutex_, std::defer_lock);
    while (tracer_.Tick()) {
      // At round times, as the other ranks do.
      const double tick = tracer_.tick_seconds();
      const std::chrono::duration<double> pause(tick - std::fmod(UnixTime(), tick));
      lock.lock();
      const bool is_exiting = changed_.wait_for(lock, pause, [&] { return is_exiting_; });
      if (is_abandoned_) return;  // CUPTI may be gone by now.
      lock.unlock();
      if (is_exiting) {
        tracer_.Finish();
        break;
      }
    }
    lock.lock();
    is_done_ = true;
    changed_.notify_all();
  }

  Tracer tracer_;
  const pid_t pid_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_exiting_ = false;
  bool is_abandoned_ = false;
  bool is_done_ = false;
};

std::atomic<bool> is_initialised = false;
// Never destroyed, as it can outlast the exit's wait.
TracerThread* the_thread = nullptr;

}  // namespace
}  // namespace trainrules::cupti

// The driver calls this during cuInit, in the library that CUDA_INJECTION64_PATH names. It always
// reports success, as the trainer is to go on whatever happens here.
extern "C" int InitializeInjection() {
  namespace cupti = trainrules::cupti;
  if (cupti::is_initialised.exchange(true)) return 1;
  try {
    cupti::the_thread = new cupti::TracerThread;
    cupti::the_thread->Start();
    // After libcupti is loaded, so that this runs before its destructors do.
    std::atexit([] { cupti::the_thread->Finish(); });
  } catch (...) {
    // Memory has run out, and an exception would end the trainer.
  }
  return 1;
}
