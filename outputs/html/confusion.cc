#include "outputs/html/confusion.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trainrules {
namespace {

constexpr size_t kMostSaves = 20;

// A regression's targets between 0 and 1 are read as classes too, but rounding changes their sum.
bool WasRounded(const Tensor& labels) {
  const std::vector<int32_t>& classes = labels.elements->classes;
  const auto count = static_cast<double>(classes.size());
  if (labels[Statistic::kCount] != count || !(labels[Statistic::kMin] >= 0)) return false;
  const double sum = std::accumulate(classes.begin(), classes.end(), 0.0);
  return std::abs(sum - labels[Statistic::kMean] * count) > 1e-9 * std::max(sum, 1.0);
}

}  // namespace

void ConfusionTally::Add(const Sample& sample) {
  const Tensor* tensor = sample.tensor;
  if (tensor == nullptr || !tensor->elements || tensor->elements->classes.empty()) return;
  const bool is_labels = sample.series->In("labels");
  if (is_labels && WasRounded(*tensor)) return;

  Course& course = courses_[{sample.series->mode, sample.series->worker}];
  Save& save = course.open;
  if (save.step != sample.step) save = {sample.step};
  (is_labels ? save.labels : save.predictions) = tensor->elements;
  if (!save.labels || !save.predictions) return;
  const std::vector<int32_t>& labels = save.labels->classes;
  const std::vector<int32_t>& predictions = save.predictions->classes;
  if (labels.size() != predictions.size()) return;

  // Batches add up, but a booster predicts the same examples again each round.
  if (course.last_labels && course.last_labels->classes == labels) course.recent.clear();
  if (course.recent.size() == kMostSaves) course.recent.pop_front();
  Counts& counts = course.recent.emplace_back(sample.step, Counts()).second;
  for (size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] == Elements::kNoClass || predictions[i] == Elements::kNoClass) continue;
    ++counts[{labels[i], predictions[i]}];
  }
  course.last_labels = save.labels;
  save = {};
}

ConfusionTally::Matrix ConfusionTally::Latest() const {
  std::map<Mode, Matrix> by_mode;
  for (const auto& [key, course] : courses_) {
    for (const auto& [step, counts] : course.recent) {
      Matrix& matrix = by_mode.try_emplace(key.first, Matrix{key.first, step, step}).first->second;
      matrix.first_step = std::min(matrix.first_step, step);
      matrix.last_step = std::max(matrix.last_step, step);
      for (const auto& [pair, count] : counts) matrix.counts[pair] += count;
    }
  }
  if (by_mode.empty()) return {};
  return by_mode.contains(Mode::kEval) ? by_mode.at(Mode::kEval) : by_mode.begin()->second;
}

}  // namespace trainrules
