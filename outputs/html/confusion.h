#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "model/sample.h"

namespace trainrules {

// How often each class was taken for each other, in a run's latest labels and predictions.
class ConfusionTally {
 public:
  using Counts = std::map<std::pair<int32_t, int32_t>, uint64_t>;  // By label and prediction.

  struct Matrix {
    Mode mode = Mode::kNone;
    int64_t first_step = kNoStep;
    int64_t last_step = kNoStep;
    Counts counts;
  };

  // Takes the samples of the collections "labels" and "predictions".
  void Add(const Sample& sample);
  // Of evaluation where there is any. Without counts if no labels met their predictions.
  Matrix Latest() const;

 private:
  struct Save {
    int64_t step = kNoStep;
    std::shared_ptr<const Elements> labels;
    std::shared_ptr<const Elements> predictions;
  };

  struct Course {
    Save open;
    std::shared_ptr<const Elements> last_labels;
    std::deque<std::pair<int64_t, Counts>> recent;
  };

  std::map<std::pair<Mode, std::string>, Course> courses_;  // By mode and worker.
};

}  // namespace trainrules
