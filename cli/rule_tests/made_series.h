#pragma once

#include <optional>
#include <vector>

#include "cli/config/yaml.h"
#include "engine/language/formula.h"
#include "readers/reader.h"

namespace trainrules {

// A whole number from `least` to `most`. Throws LanguageError.
int64_t ReadWhole(const Yaml& yaml, int64_t least, int64_t most);

// A place on a test's step axis.
struct TestStep {
  int64_t step = 0;
  int64_t attempt = 0;  // How often the job has restarted.
  double time = 0;
};

// One entry of a rule test's `series`, which makes samples from a formula or a list.
class MadeSeries {
 public:
  // `every` is the test's cadence. Throws LanguageError.
  MadeSeries(const Yaml& entry, int64_t every);

  // The numbers that it makes in so many steps.
  double WorkIn(int64_t steps) const;
  // The steps that its list covers, or 0.
  int64_t ListedSteps() const { return std::ssize(listed_) * every_; }
  void AddSamples(const TestStep& at, SeriesTable& table, Batch& batch);

 private:
  struct Copy {
    int64_t layer = 0;
    int64_t worker = 0;
    int64_t device = 0;
  };

  void ReadOptions(const Yaml& entry);
  const Series& SeriesOf(const Copy& copy, SeriesTable& table) const;
  std::vector<double> Values(const TestStep& at, const Copy& copy) const;
  std::shared_ptr<const Tensor> MakeTensor(const Series& series,
                                           const std::vector<double>& elements) const;

  SeriesKey key_;
  std::vector<std::string> collections_;
  std::optional<Formula> formula_;
  std::vector<Formula> listed_;
  size_t points_ = 0;
  int64_t every_;
  Copy copies_;  // How many of each; 0 is one that has no number.
  bool has_steps_ = true;
  std::vector<int64_t> shape_;
  size_t elements_ = 1;
  DType dtype_ = DType::kFloat32;
};

}  // namespace trainrules
