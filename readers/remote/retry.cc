#include "readers/remote/retry.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <map>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include "model/format.h"
#include "readers/follow/file_stamp.h"

namespace trainrules {
namespace {

// A request that takes longer, with its retries, is more than a hiccup.
constexpr double kOverdueSeconds = 2;
constexpr double kSecondsToCatchUp = 2;
constexpr double kFirstPause = 0.05;
constexpr double kLongestPause = 2;
constexpr double kLongestPauseInOutage = 10;
constexpr double kLongestTrying = 60;

struct Outages {
  struct Request {
    double started_at = 0;
    bool carries_steps = false;
  };
  struct Outage {
    double started_at = 0;
    int waiting = 0;
  };

  // Never destroyed, since threads that wait for a server outlive main().
  static Outages& Get() {
    static auto* const outages = new Outages;
    return *outages;
  }

  std::mutex mutex;
  std::thread::id watcher;  // Of no thread while outages are not waited out.
  std::list<Request> requests;
  std::map<std::string, Outage> by_service;
  std::vector<std::string> news;
  double hidden_until = 0;
};

std::string Warning(const std::string& service, const std::string& cause) {
  return fmt::format("warning: {} cannot be read: {}. Retrying", service, cause);
}

// One request with all its attempts.
class Pending {
 public:
  explicit Pending(const RetryPolicy& policy) : policy_(policy) {
    const std::lock_guard lock(outages_.mutex);
    request_ =
        outages_.requests.insert(outages_.requests.end(), {SteadySeconds(), policy.carries_steps});
  }
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;

  ~Pending() {
    const std::lock_guard lock(outages_.mutex);
    if (policy_.carries_steps && age() > kOverdueSeconds) {
      outages_.hidden_until = SteadySeconds() + kSecondsToCatchUp;
    }
    outages_.requests.erase(request_);
    if (!is_reported_ || --outages_.by_service[policy_.service].waiting > 0) return;
    const double since = outages_.by_service.extract(policy_.service).mapped().started_at;
    outages_.news.push_back(fmt::format("{} answers again, after {}", policy_.service,
                                        FormatDuration(std::round(SteadySeconds() - since))));
  }

  double age() const { return SteadySeconds() - request_->started_at; }

  bool MayWaitOut() const {
    const std::lock_guard lock(outages_.mutex);
    return outages_.watcher != std::thread::id() && outages_.watcher != std::this_thread::get_id();
  }

  void Report(const RemoteError& error) {
    if (age() <= kOverdueSeconds || std::exchange(is_reported_, true)) return;
    const std::lock_guard lock(outages_.mutex);
    Outages::Outage& outage = outages_.by_service[policy_.service];
    if (outage.waiting++ > 0) return;
    outage.started_at = request_->started_at;
    outages_.news.push_back(
        Warning(policy_.service, error.what()) +
        (policy_.carries_steps ? "; until then, silence does not count as a hang" : ""));
  }

 private:
  Outages& outages_ = Outages::Get();
  const RetryPolicy& policy_;
  std::list<Outages::Request>::iterator request_;
  bool is_reported_ = false;
};

// Random, so that clients that failed together do not come back together.
void PauseForUpTo(double seconds) {
  thread_local std::minstd_rand random(std::random_device{}());
  std::this_thread::sleep_for(
      std::chrono::duration<double>(std::uniform_real_distribution(seconds / 2, seconds)(random)));
}

}  // namespace

void FailForGood(const std::string& message) {
  throw RemoteError(RemoteError::Kind::kLasting, message);
}

void FailAfter(const HttpReply& reply, const std::string& message) {
  const bool is_passing = reply.failure == HttpReply::Failure::kPassing || reply.status == 408 ||
                          reply.status == 429 || (reply.status >= 500 && reply.status != 501);
  throw RemoteError(is_passing ? RemoteError::Kind::kPassing : RemoteError::Kind::kLasting,
                    message);
}

HttpReply SendOnThisThread(const HttpCall& call) {
  thread_local HttpClient client;
  return client.Send(call);
}

void Retry(const RetryPolicy& policy, const std::function<void()>& attempt) {
  Pending pending(policy);
  double pause = kFirstPause;
  for (int64_t attempts = 1;; ++attempts) {
    try {
      attempt();
      return;
    } catch (const RemoteError& error) {
      const bool waits_out = pending.MayWaitOut();
      if (error.is_lasting() && !(waits_out && policy.outlasts_refusals)) throw;
      if (waits_out) {
        pending.Report(error);
      } else if (attempts >= policy.attempts || pending.age() > kLongestTrying) {
        throw RemoteError(
            RemoteError::Kind::kPassing,
            fmt::format("{}; gave up after {}", error.what(), FormatCount(attempts, "attempt")));
      }
      PauseForUpTo(pause);
      const double longest = waits_out ? pending.age() / 4 : 0;
      pause = std::min(2 * pause, std::clamp(longest, kLongestPause, kLongestPauseInOutage));
    }
  }
}

void WaitOutOutages() {
  Outages& outages = Outages::Get();
  const std::lock_guard lock(outages.mutex);
  outages.watcher = std::this_thread::get_id();
}

bool AreOutagesWaitedOut() {
  Outages& outages = Outages::Get();
  const std::lock_guard lock(outages.mutex);
  return outages.watcher != std::thread::id();
}

bool IsProgressHidden() {
  Outages& outages = Outages::Get();
  const std::lock_guard lock(outages.mutex);
  const double now = SteadySeconds();
  return now < outages.hidden_until ||
         std::ranges::any_of(outages.requests, [now](const Outages::Request& request) {
           return request.carries_steps && now - request.started_at > kOverdueSeconds;
         });
}

void ReportUnreadable(const std::string& service, const std::string& cause) {
  Outages& outages = Outages::Get();
  const std::lock_guard lock(outages.mutex);
  outages.news.push_back(Warning(service, cause));
}

std::vector<std::string> TakeOutageNews() {
  Outages& outages = Outages::Get();
  const std::lock_guard lock(outages.mutex);
  return std::exchange(outages.news, {});
}

}  // namespace trainrules
