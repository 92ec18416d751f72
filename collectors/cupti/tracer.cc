#include "collectors/cupti/tracer.h"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace trainrules::cupti {
namespace {

// Another thread's launch can be under way at a boundary, and not have asked for a buffer yet.
constexpr auto kLaunchMargin = std::chrono::milliseconds(20);
constexpr int kMostUnansweredFlushes = 3;
constexpr uint64_t kMostSilentSteps = 10;

}  // namespace

Client* Tracer::Connect(const Settings& settings, std::string& failure) {
  try {
    if (failure.empty()) return new Client(settings.library);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  return nullptr;
}

Tracer::Tracer(const Settings& settings, Marks& marks)
    : cycle_(settings),
      marks_(marks),
      failure_(settings.error),
      client_(Connect(settings, failure_)),
      log_(settings, client_ == nullptr ? 0 : client_->version()) {
  try {
    if (client_ != nullptr) StartWindow();
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
}

bool Tracer::Tick() {
  try {
    if (failure_.empty()) Advance();
    if (failure_.empty()) log_.Write();
  } catch (const std::exception& error) {
    failure_ = error.what();
  }
  if (failure_.empty()) return true;
  Stop(failure_);
  return false;
}

void Tracer::Advance() {
  now_ = Clock::now();
  Marks::News news = marks_.Take();
  step_ends_ +=
      std::ranges::count_if(news.boundaries, [](const Boundary& b) { return b.step != kNoStep; });
  step_seconds_ = news.step_seconds;
  reducer_.Add(std::move(news.boundaries), news.lost_steps);
  if (news.has_steps && !std::exchange(has_steps_, true)) {
    // Training has begun, which is worth a window at once.
    window_start_.reset();
    rest_until_ = 0;
  }

  const bool needs_cupti = state_ != State::kResting || UnixTime() >= rest_until_;
  if (needs_cupti && Flush()) {
    Collect();
    if (state_ == State::kResting) {
      StartWindow();
    } else if (state_ == State::kTracing) {
      Trace();
    } else if (complete_until_ - kLaunchMargin > window_end_) {
      EndWindow();
    }
  }
  if (Seconds(now_ - last_beat_) >= cycle_.heartbeat()) Beat();
}

// While the callbacks may be another's, nothing is switched, since that would spoil its profile,
// and nothing is measured, since the GPU would look idle.
bool Tracer::Flush() {
  unanswered_flushes_ = client_->Flush() ? 0 : unanswered_flushes_ + 1;
  if (unanswered_flushes_ == kMostUnansweredFlushes) {
    throw std::runtime_error("another profiler, such as torch.profiler, has taken CUPTI over");
  }
  return unanswered_flushes_ == 0;
}

void Tracer::Collect() {
  Delivery delivery = client_->Take();
  complete_until_ = delivery.complete_until;
  reducer_.Add(std::move(delivery));
  if (!first_work_ && (reducer_.records() > 0 || complete_until_ < client_->flushed()))
    first_work_ = now_;
  for (const StepProfile& step : reducer_.TakeSteps(complete_until_ - kLaunchMargin))
    log_.AddStep(step);
  const bool is_overdue = Seconds(now_ - last_summary_) >= cycle_.summary();
  if (reducer_.is_due_for_summary() || (is_overdue && state_ == State::kTracing)) Summarise();
  if (reducer_.silent_steps() >= kMostSilentSteps && !std::exchange(has_told_of_silence_, true)) {
    Tell(
        "steps go on, but CUPTI reports no work on any GPU; another profiler may have taken it "
        "over");
  }
}

void Tracer::StartWindow() {
  state_ = State::kTracing;
  client_->StartTracing();
  marks_.Open(*client_);
  window_start_.reset();
  last_slice_.reset();
  last_summary_ = now_;
  step_ends_ = 0;
}

void Tracer::Trace() {
  // Tracing costs nothing until there are launches, so the first window waits for them. If they go
  // to another profiler from the start, nothing is ever switched.
  if (!first_work_) return;
  if (!window_start_) window_start_ = now_;
  // Ticks are not exact, and one that is a little early must not cost another.
  const auto since = [&](Clock::time_point then) {
    return Seconds(now_ - then) + cycle_.tick() / 2;
  };
  const double traced = since(*window_start_);
  const bool is_over = has_steps_ ? cycle_.IsOverWithSteps(traced, step_ends_, step_seconds_)
                                  : cycle_.IsOverWithoutSteps(traced);
  if (!has_steps_ && (is_over || !last_slice_ || since(*last_slice_) >= cycle_.slice())) {
    marks_.EndSlice(since(*first_work_) < cycle_.warm_up());
    last_slice_ = now_;
  }
  if (!is_over) return;
  marks_.Close();
  client_->StopTracing();
  state_ = State::kDraining;
  window_end_ = Clock::now();
  rest_until_ = cycle_.NextStart(UnixTime(), traced);
}

void Tracer::EndWindow() {
  reducer_.EndWindow();
  Summarise();
  state_ = State::kResting;
}

void Tracer::Summarise() {
  last_summary_ = now_;
  if (const auto summary = reducer_.TakeSummary()) log_.AddWindow(*summary, reducer_);
}

void Tracer::Beat() {
  last_beat_ = now_;
  const double pending =
      state_ == State::kResting ? 0 : Seconds(client_->flushed() - complete_until_);
  log_.AddHeartbeat(state_ == State::kTracing, pending, reducer_);
}

void Tracer::Finish() {
  if (!failure_.empty()) return Stop(failure_);
  try {
    marks_.Close();
    Marks::News news = marks_.Take();
    reducer_.Add(std::move(news.boundaries), news.lost_steps);
    if (state_ != State::kResting && Flush()) {
      // First what is finished, as one unfinished record spoils all the steps that still wait.
      Collect();
      client_->FlushByForce();
      Delivery rest = client_->Take();
      const bool is_whole = rest.complete_until == client_->flushed();
      reducer_.Add(std::move(rest));
      if (is_whole) {
        for (const StepProfile& step : reducer_.TakeSteps(Clock::time_point::max()))
          log_.AddStep(step);
      }
    }
    EndWindow();
    Beat();
    log_.Write();
  } catch (const std::exception& error) {
    Stop(error.what());
  }
}

void Tracer::Stop(const std::string& reason) {
  marks_.Close();
  if (Client* client = std::exchange(client_, nullptr)) {
    if (state_ == State::kTracing && unanswered_flushes_ == 0) client->StopTracing();
    client->Leave();
  }
  try {
    EndWindow();
    Tell("CUPTI tracing is off: " + reason);
    log_.Write();
  } catch (const std::exception&) {
    // The log is what failed, or it fails too. The reason is on stderr.
  }
}

// Not through stdio, whose lock the trainer may hold.
void Tracer::Tell(const std::string& text) {
  const std::string line = "trainrules: " + text + "\n";
  std::ignore = write(STDERR_FILENO, line.data(), line.size());
  log_.AddNotice(text);
}

}  // namespace trainrules::cupti
