#include "outputs/delivery/courier.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace trainrules {
namespace {

constexpr double kFirstBackoff = 0.1;
constexpr double kLongestBackoff = 60;
constexpr double kLongestHurriedBackoff = 0.5;
constexpr double kLongestRetryAfter = 3600;
// One message that a receiver always fails on must not hold up the others.
constexpr int kTriesBeforeOthers = 5;

// Keeps the watchers of a cluster from retrying in step.
double Jitter() {
  thread_local std::minstd_rand random(std::random_device{}());
  return std::uniform_real_distribution(0.5, 1.0)(random);
}

}  // namespace

Courier::Courier(OutputSpec spec, Outbox& outbox, Log log)
    : spec_(std::move(spec)),
      outbox_(outbox),
      log_(std::move(log)),
      counts_{.name = spec_.name},
      thread_(StartThread([this] { Work(); })) {}

Courier::~Courier() {
  Stop();
  thread_.join();
}

void Courier::Stop() {
  alarm_.Stop();
  abort_.Stop();
}

void Courier::RetryNow() {
  const std::lock_guard lock(mutex_);
  retry_at_ = {};
  alarm_.Wake();
}

bool Courier::CanProgressBy(SteadyTime deadline) const {
  const std::lock_guard lock(mutex_);
  return outbox_.CountPending(spec_.name) > 0 && std::max(allowed_at_, retry_at_) < deadline;
}

OutputCounts Courier::Counts() const {
  const std::lock_guard lock(mutex_);
  OutputCounts counts = counts_;
  counts.pending = outbox_.CountPending(spec_.name);
  return counts;
}

void Courier::Work() {
  while (!alarm_.stopped()) alarm_.Wait(Turn());
}

SteadyTime Courier::Turn() {
  Outbox::NoticePointer notice = outbox_.Next(spec_.name);
  const bool is_covered = notice != nullptr && outbox_.IsCovered(*notice, spec_);
  {
    const std::lock_guard lock(mutex_);
    if (is_covered) {
      if (notice->is_firing()) ++counts_.folded;
      outbox_.Finish(spec_.name, DeliveryStatus::kFolded);
      return Now();
    }
    if (const SteadyTime ready = std::max(allowed_at_, retry_at_); ready > Now()) return ready;
  }
  const bool is_resend = notice == nullptr;
  if (is_resend) notice = NextResend();
  if (notice == nullptr) return resend_at_;
  Deliver(*notice, is_resend);
  return Now();
}

Outbox::NoticePointer Courier::NextResend() {
  if (resends_.empty() && resend_at_ <= Now()) {
    if (spec_.resend_seconds > 0) {
      std::ranges::move(outbox_.FiringAt(spec_.name), std::back_inserter(resends_));
    }
    resend_at_ = resends_.empty() ? SteadyTime::max() : After(spec_.resend_seconds);
  }
  while (!resends_.empty()) {
    Outbox::NoticePointer notice = std::move(resends_.front());
    resends_.pop_front();
    if (outbox_.IsFiring(notice->id)) return notice;
  }
  return nullptr;
}

void Courier::Deliver(const Notice& notice, bool is_resend) {
  const Outcome outcome = Send(spec_, {notice, outbox_.Consequences(notice.id)}, abort_);
  const bool sent = outcome.kind == Outcome::Kind::kSent;
  if (!sent && abort_.stopped()) return;
  if (spec_.resend_seconds > 0) resend_at_ = std::min(resend_at_, After(spec_.resend_seconds));

  const std::lock_guard lock(mutex_);
  // From the end of the request, so that no delay on the way brings two closer at the receiver.
  allowed_at_ = After(spec_.per_minute > 0 ? 60 / spec_.per_minute : 0);
  const bool error_changed = std::exchange(counts_.error, outcome.error) != outcome.error;
  if (!sent) ++counts_.failed_attempts;
  if (sent || outcome.kind == Outcome::Kind::kRefused) {
    failures_in_a_row_ = 0;
    if (!sent) {
      log_(fmt::format("error: output {} refused alert {} ({}) for good: {}", spec_.name, notice.id,
                       notice.rule, outcome.error));
    } else if (error_changed) {
      log_("output " + spec_.name + " works again");
    }
    if (is_resend) return;
    ++(sent ? counts_.sent : counts_.refused);
    outbox_.Finish(spec_.name, sent ? DeliveryStatus::kSent : DeliveryStatus::kRefused);
    return;
  }
  const bool rejected = outcome.kind == Outcome::Kind::kRejected;
  if (error_changed) {
    log_(rejected
             ? fmt::format("error: output {}: {}; check its settings", spec_.name, outcome.error)
             : fmt::format("warning: output {}: {}; trying again", spec_.name, outcome.error));
  }
  BackOff(outcome);
  if (!is_resend && (rejected || failures_in_a_row_ >= kTriesBeforeOthers)) {
    outbox_.Postpone(spec_.name);
  }
}

void Courier::BackOff(const Outcome& outcome) {
  const double longest = hurries_ ? kLongestHurriedBackoff : kLongestBackoff;
  const double backoff = std::min(std::ldexp(kFirstBackoff, failures_in_a_row_++), longest);
  retry_at_ =
      After(outcome.kind == Outcome::Kind::kRejected ? kLongestBackoff : backoff * Jitter());
  allowed_at_ = std::max(allowed_at_, After(std::min(outcome.retry_after, kLongestRetryAfter)));
}

}  // namespace trainrules
