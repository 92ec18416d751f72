#include "readers/console/step_axis.h"

#include <algorithm>

namespace trainrules::console {
namespace {

constexpr int64_t kLargestBase = int64_t{1} << 62;

}  // namespace

StepAxis::Place StepAxis::PlaceOf(const ParsedLine& line, bool repeats) {
  FollowEpoch(line);
  if (line.phase == Phase::kNone) {
    if (line.step && IsAside(*line.step)) return {current_, evaluation_ = Phase::kValidation};
    // A summary such as "* Acc@1 71.2 loss 1.18" follows the lines of its loop.
    if (!line.step && !line.epoch && !runs_.empty()) return {current_, evaluation_};
  }
  const bool is_loop = line.is_evaluation() && line.step && line.step->role < Role::kStep;
  evaluation_ = is_loop ? line.phase : Phase::kNone;
  return {StepOf(line, repeats)};
}

void StepAxis::FollowEpoch(const ParsedLine& line) {
  if (!line.epoch) return;
  const bool trains = line.readings.empty() || std::ranges::any_of(line.readings, &Reading::trains);
  // Evaluating the best epoch at the end is no restart.
  if (epoch_ && line.epoch->value < *epoch_ && trains) {
    for (auto& entry : runs_) entry.second = {};
    lines_ = 0;
  }
  if (trains || !epoch_ || line.epoch->value > *epoch_) epoch_ = line.epoch->value;
  epochs_have_fractions_ = epochs_have_fractions_ || !line.epoch->is_integer;
}

// A loop of another length within one epoch is not the training's, as with Keras's evaluate().
bool StepAxis::IsAside(const Counter& counter) const {
  const auto run = runs_.find(counter.role);
  if (counter.role >= Role::kStep || run == runs_.end() || !epoch_) return false;
  const Run& training = run->second;
  return training.epoch == epoch_ && counter.total && training.total &&
         counter.total != training.total &&
         static_cast<double>(training.last) * 2 > *training.total;
}

int64_t StepAxis::StepOf(const ParsedLine& line, bool repeats) {
  if (!line.step) return current_ = WithoutCounter(repeats);
  if (line.is_evaluation() && !runs_.empty()) return OfEvaluation(*line.step);
  // A progress bar beside lines that name their step counts something else.
  const bool has_named = !runs_.empty() && runs_.rbegin()->first >= Role::kStep;
  if (line.step->role == Role::kOther && has_named) return current_;
  if (line.is_evaluation() && line.step->total) return current_ = WithoutCounter(false);
  return current_ = Advance(*line.step);
}

int64_t StepAxis::Advance(const Counter& counter) {
  Run& run = runs_[counter.role];
  if (counter.role >= Role::kGlobalStep) return counter.value;
  const bool in_next_epoch = epoch_ && epoch_ > run.epoch;
  const bool repeats = counter.value == run.last && (counter.total || counter.role < Role::kStep);
  const bool went_back = counter.value < run.last;
  if ((in_next_epoch && (went_back || repeats)) || (went_back && counter.role < Role::kStep)) {
    const int64_t length = std::max(AsStep(run.total.value_or(0)).value_or(0), run.last);
    run.base = std::min(run.base + length, kLargestBase);
  }
  run.last = counter.value;
  run.total = counter.total;
  run.epoch = epoch_;
  return run.base + counter.value;
}

// An evaluation loop counts its own batches, unless it names the step of the training.
int64_t StepAxis::OfEvaluation(const Counter& counter) const {
  if (counter.role < Role::kStep) return current_;
  const auto run = runs_.find(counter.role);
  if (run == runs_.end()) return counter.total ? current_ : counter.value;
  if (counter.total && counter.total != run->second.total) return current_;
  return run->second.base + counter.value;
}

int64_t StepAxis::WithoutCounter(bool repeats) {
  if (!runs_.empty()) return current_;
  if (epoch_ && !epochs_have_fractions_) return AsStep(*epoch_).value_or(0);
  if (repeats || lines_ == 0) ++lines_;
  return lines_;
}

}  // namespace trainrules::console
