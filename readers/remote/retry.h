#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "net/http.h"

namespace trainrules {

// A server cannot be reached, or refuses. This is no ReadError: it says nothing of any one file, so
// it must not pass for damage, nor for a file to skip.
class RemoteError : public std::runtime_error {
 public:
  enum class Kind : bool { kPassing, kLasting };

  RemoteError(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  bool is_lasting() const { return kind_ == Kind::kLasting; }

 private:
  Kind kind_;
};

[[noreturn]] void FailForGood(const std::string& message);
// Passing or lasting, as the reply suggests.
[[noreturn]] void FailAfter(const HttpReply& reply, const std::string& message);

// On a connection that the calling thread keeps.
HttpReply SendOnThisThread(const HttpCall& call);

struct RetryPolicy {
  static constexpr int kUsualAttempts = 10;

  std::string service;  // As messages name it.
  int attempts = kUsualAttempts;
  // It has worked before, so a watcher takes a refusal for an outage too.
  bool outlasts_refusals = true;
  bool carries_steps = true;  // While it is out, a job's progress cannot be seen.
};

// Calls `attempt` again, with growing pauses, while it throws RemoteError. In the end it rethrows
// that, unless outages are waited out.
void Retry(const RetryPolicy& policy, const std::function<void()>& attempt);

// From now on, as on a hard NFS mount, requests wait for as long as an outage lasts. Those of the
// calling thread, which drives the watcher, still give up.
void WaitOutOutages();
bool AreOutagesWaitedOut();
// Whether a job may have made progress that could not be read yet.
bool IsProgressHidden();
// A line for each outage that has begun or ended since the last call.
std::vector<std::string> TakeOutageNews();
// For a failure that outlasts Retry.
void ReportUnreadable(const std::string& service, const std::string& cause);

}  // namespace trainrules
