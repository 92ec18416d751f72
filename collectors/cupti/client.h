#pragma once

#include <string>

#include "collectors/cupti/api.h"
#include "collectors/cupti/inbox.h"
#include "collectors/cupti/work.h"

namespace trainrules::cupti {

// The process's one client of CUPTI. Never destroy it: CUPTI's callbacks cannot be taken back.
class Client {
 public:
  // Throws std::runtime_error with the cause, and then leaves no callback in place.
  explicit Client(const std::string& library);

  uint32_t version() const { return api_.version; }

  // These two are for any thread.
  Nanos Now() const;
  // Makes a call that does nothing, to learn its number: work with a lower one was launched
  // earlier. That costs a call for each step, where records of the launches cost one for each
  // kernel. kNoCall if CUPTI does not tell.
  CallNumber NumberACall() const;

  // Throws std::runtime_error.
  void StartTracing();
  void StopTracing();
  // Lets another profiler subscribe.
  void Leave();

  // Asks for the buffers whose work has finished. Returns false if a record that must come did
  // not, which means that another client has put its callbacks in the place of ours.
  bool Flush();
  // Takes the unfinished buffers too, for the exit.
  void FlushByForce();
  Delivery Take();
  // When the last flush began.
  Clock::time_point flushed() const { return flushed_; }

 private:
  const Api api_;
  Inbox inbox_{api_};
  CUpti_SubscriberHandle subscriber_ = nullptr;
  Clock::time_point flushed_;
  bool can_number_calls_ = false;
  bool records_calls_ = false;
  bool has_heard_own_call_ = false;
};

}  // namespace trainrules::cupti
