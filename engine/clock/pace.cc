#include "engine/clock/pace.h"

#include <algorithm>

namespace trainrules {

Pace::Track& Pace::TrackOf(const Series& series) {
  if (series.index >= tracks_.size()) tracks_.resize(series.index + 1);
  Track& track = tracks_[series.index];
  if (track.role != Role::kUnseen) return track;
  track.role = series.In("learning_rate") ? Role::kRate : Role::kTraining;
  if (series.mode == Mode::kEval || series.mode == Mode::kPredict) track.role = Role::kEvaluation;
  if (series.In("end_of_training")) track.role = Role::kEnding;
  // A profile holds a few steps, and is not written again.
  if (series.In("telemetry") || series.In("profile") || series.In("tfprof"))
    track.role = Role::kIgnored;
  // Every worker that trains logs a loss, while tensors and counters may come from one alone.
  if (track.role == Role::kTraining && series.In("losses")) {
    track.worker_step = &worker_steps_.try_emplace(series.worker, kNoStep).first->second;
  }
  return track;
}

void Pace::Observe(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    Track& track = TrackOf(*sample.series);
    if (track.role == Role::kIgnored) continue;
    ++headway_.samples;
    if (track.role == Role::kEnding) {
      headway_.has_ended = true;
      ended_at_ = sample.step;
    }
    if (sample.step == track.step || track.role == Role::kEnding) continue;
    const bool went_back = sample.step < track.step;
    track.step = sample.step;
    ++headway_.advances;
    NoteTime(sample.time, went_back && track.role != Role::kEvaluation);
    if (track.role == Role::kEvaluation) {
      // One from before training shows nothing of how long the others will take.
      headway_.has_evaluated = headway_.has_evaluated || headway_.step > 0;
      continue;
    }
    if (track.role == Role::kRate && IsFinite(sample.value)) {
      highest_rate_ = std::max(highest_rate_, sample.value);
      if (highest_rate_ > 0) headway_.rate_share = sample.value / highest_rate_;
    }
    headway_.step = went_back ? sample.step : std::max(headway_.step, sample.step);
    if (track.worker_step == nullptr) continue;
    *track.worker_step = sample.step;
    if (went_back || sample.step > ended_at_) headway_.has_ended = false;
  }
}

void Pace::NoteTime(double time, bool after_restart) {
  if (!IsFinite(time) || time <= time_) return;
  if (IsKnown(time_) && !after_restart) {
    ++pauses_;
    longest_[1] = std::max(longest_[1], time - time_);
    if (longest_[1] > longest_[0]) std::swap(longest_[0], longest_[1]);
  }
  time_ = time;
}

Headway Pace::headway() const {
  Headway result = headway_;
  result.time = time_;
  // One pause of hours among many of seconds was a job waiting in a queue.
  const bool was_queued = pauses_ > 100 && longest_[0] > 3600 && longest_[0] > 20 * longest_[1];
  if (pauses_ >= 2) result.longest_pause = longest_.at(was_queued ? 1 : 0);
  if (worker_steps_.size() > 1) {
    const auto [slowest, fastest] = std::ranges::minmax_element(
        worker_steps_, {}, [](const auto& entry) { return entry.second; });
    result.steps_behind =
        static_cast<double>(fastest->second) - static_cast<double>(slowest->second);
    if (result.steps_behind > 0) result.slowest_worker = slowest->first;
  }
  return result;
}

}  // namespace trainrules
