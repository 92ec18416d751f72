#include "cli/rule_tests/made_series.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

#include "readers/kernels/probe.h"
#include "readers/kernels/reduce.h"

namespace trainrules {
namespace {

enum Input : uint8_t {
  kStep,
  kAttempt,
  kLayer,
  kWorker,
  kDevice,
  kIndex,
  kNoise,
  kFixedNoise,
  kUniform,
  kNotANumber
};
constexpr auto kInputs =
    std::to_array<std::string_view>({"step", "attempt", "layer", "worker", "device", "index",
                                     "noise", "fixed_noise", "uniform", "nan"});
constexpr int64_t kMostElements = 1 << 20;

// Random numbers come from hashes, so a test is the same everywhere and whatever else it holds.
uint64_t Mix(uint64_t seed, uint64_t more) {
  uint64_t x = (seed ^ more) + 0x9E37'79B9'7F4A'7C15ULL;
  x = (x ^ (x >> 30)) * 0xBF58'476D'1CE4'E5B9ULL;
  x = (x ^ (x >> 27)) * 0x94D0'49BB'1331'11EBULL;
  return x ^ (x >> 31);
}

double Uniform(uint64_t seed) { return std::ldexp(static_cast<double>(Mix(seed, 1) >> 11), -53); }

double Normal(uint64_t seed) {
  return std::sqrt(-2 * std::log(1 - Uniform(Mix(seed, 2)))) *
         std::cos(2 * std::numbers::pi * Uniform(Mix(seed, 3)));
}

Formula ReadFormula(const Yaml& yaml) {
  SourceText source = yaml.Scalar();
  const std::string lower = Lowercase(source.text);
  if (lower == "nan" || lower == ".nan") source.text = "nan";
  if (lower == ".inf" || lower == "-.inf") source.text = lower[0] == '-' ? "-inf" : "inf";
  return {source, kInputs};
}

// Keeps what a histogram writer does: the ends, the sums, and 30 equal buckets.
void MakeHistogram(const Tensor& whole, const std::vector<double>& elements, Tensor& histogram) {
  using enum Statistic;
  constexpr size_t kBuckets = 30;
  for (const Statistic kept : {kCount, kFinite, kHasNan}) histogram[kept] = whole[kept];
  if (whole[kFinite] != 1) return;
  for (const Statistic kept : {kMin, kMax, kMean, kStd, kL2}) histogram[kept] = whole[kept];
  histogram.Derive();
  const double width = (whole[kMax] - whole[kMin]) / kBuckets;
  std::array<double, kBuckets> counts{};
  for (const double element : elements) {
    const double place = width > 0 ? (element - whole[kMin]) / width : 0;
    ++counts.at(place < kBuckets ? static_cast<size_t>(place) : kBuckets - 1);
  }
  double left = whole[kMin];
  for (const double count : counts) {
    if (count > 0) histogram.buckets.push_back({left, left + width, count});
    left += width;
  }
}

}  // namespace

int64_t ReadWhole(const Yaml& yaml, int64_t least, int64_t most) {
  const std::string& text = yaml.Text();
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least || number > most) {
    yaml.Fail(fmt::format("expected a whole number from {} to {}", least, most));
  }
  return number;
}

MadeSeries::MadeSeries(const Yaml& entry, int64_t every) : key_{entry.key.text}, every_(every) {
  const Yaml* values = &entry;
  if (entry.kind == Yaml::Kind::kMap) {
    ReadOptions(entry);
    values = &entry.Require(key_.kind == Kind::kScalar ? "value" : "elements");
  }
  if (values->kind != Yaml::Kind::kList) {
    formula_ = ReadFormula(*values);
  } else {
    std::ranges::transform(values->Items(), std::back_inserter(listed_), ReadFormula);
  }
}

void MadeSeries::ReadOptions(const Yaml& entry) {
  entry.AllowKeys({"value", "elements", "shape", "dtype", "histogram", "every", "layers", "workers",
                   "devices", "mode", "collections", "has_steps"});
  if (entry.Find("elements") != nullptr) {
    if (const Yaml* value = entry.Find("value"))
      value->Fail("give 'value' or 'elements', not both");
    key_.kind = Kind::kTensor;
    shape_ = {256};
  }
  for (const Yaml& option : entry.Entries()) {
    const std::string& key = option.key.text;
    if ((key == "shape" || key == "dtype" || key == "histogram") && key_.kind == Kind::kScalar) {
      option.Fail("'" + key + "' is for a tensor", "give 'elements' in the place of 'value'");
    }
    if (key == "every") every_ = ReadWhole(option, 1, 1'000'000'000);
    if (key == "layers") copies_.layer = ReadWhole(option, 1, 10'000);
    if (key == "workers") copies_.worker = ReadWhole(option, 1, 10'000);
    if (key == "devices") copies_.device = ReadWhole(option, 1, 10'000);
    if (key == "mode") key_.recorded_mode = option.Choice<Mode>(ModeNames(), "mode");
    if (key == "collections") collections_ = option.Texts();
    if (key == "has_steps") has_steps_ = option.Boolean();
    if (key == "histogram" && option.Boolean()) key_.kind = Kind::kHistogram;
    if (key == "dtype") {
      std::vector<std::string_view> names = {""};
      for (const DTypeInfo& info : AllDTypes()) names.push_back(info.name);
      dtype_ = option.Choice<DType>(names, "dtype");
    }
    if (key != "shape") continue;
    shape_.clear();
    for (const Yaml& size : option.Items()) shape_.push_back(ReadWhole(size, 1, kMostElements));
  }
  for (const int64_t size : shape_) {
    elements_ *= static_cast<size_t>(size);
    if (elements_ > kMostElements) entry.Fail("a tensor of a test has at most 1,048,576 elements");
  }
  if (copies_.layer > 0 && key_.name.find("{layer}") == std::string::npos) {
    entry.Require("layers").Fail("the layers would all have one name", "put {layer} into it");
  }
}

double MadeSeries::WorkIn(int64_t steps) const {
  auto work = static_cast<double>(elements_);
  for (const int64_t factor : {steps / every_, copies_.layer, copies_.worker, copies_.device}) {
    work *= static_cast<double>(std::max<int64_t>(factor, 1));
  }
  return work;
}

void MadeSeries::AddSamples(const TestStep& at, SeriesTable& table, Batch& batch) {
  if (at.step % every_ != 0 || (!formula_ && points_ >= listed_.size())) return;
  const auto each = [](int64_t count, const auto& visit) {
    for (int64_t number = 0; number < std::max<int64_t>(count, 1); ++number) visit(number);
  };
  const int64_t step = has_steps_ ? at.step : kNoStep;
  const auto add = [&](const Copy& copy) {
    const std::vector<double> values = Values(at, copy);
    if (!std::ranges::all_of(values, IsKnown)) return;
    const Series& series = SeriesOf(copy, table);
    if (key_.kind == Kind::kScalar) {
      batch.AddScalar(&series, values[0], step, at.time);
    } else {
      batch.Add({&series, step, at.time}, MakeTensor(series, values));
    }
  };
  each(copies_.worker, [&](int64_t worker) {
    each(copies_.device, [&](int64_t device) {
      each(copies_.layer, [&](int64_t layer) { add({layer, worker, device}); });
    });
  });
  ++points_;
}

const Series& MadeSeries::SeriesOf(const Copy& copy, SeriesTable& table) const {
  constexpr std::string_view kPlaceholder = "{layer}";
  SeriesKey key = key_;
  if (copies_.layer > 0) {
    key.name.replace(key.name.find(kPlaceholder), kPlaceholder.size(), std::to_string(copy.layer));
  }
  if (copies_.worker > 0) key.worker = fmt::format("rank_{}", copy.worker);
  if (copies_.device > 0) key.device = std::to_string(copy.device);
  return table.Intern(key, [this] { return collections_; });
}

std::vector<double> MadeSeries::Values(const TestStep& at, const Copy& copy) const {
  const Formula& formula = formula_ ? *formula_ : listed_[points_];
  uint64_t fixed = Mix(0, copy.layer);
  for (const char c : key_.name) fixed = Mix(fixed, static_cast<uint8_t>(c));
  const uint64_t fresh = Mix(Mix(Mix(Mix(fixed, at.step), at.attempt), copy.worker), copy.device);
  const std::array<int64_t, kIndex> places = {at.step, at.attempt, copy.layer, copy.worker,
                                              copy.device};
  const auto value_of = [&](size_t input, size_t index) {
    if (input < kIndex) return static_cast<double>(places.at(input));
    if (input == kIndex) return static_cast<double>(index);
    if (input == kUniform) return Uniform(Mix(fresh, index));
    return input == kNotANumber ? kNan : Normal(Mix(input == kNoise ? fresh : fixed, index));
  };
  std::array<std::vector<double>, kInputs.size()> inputs;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (!formula.Reads(input)) continue;
    for (size_t i = 0; i < elements_; ++i) inputs.at(input).push_back(value_of(input, i));
  }
  return formula.Evaluate(inputs, elements_);
}

std::shared_ptr<const Tensor> MadeSeries::MakeTensor(const Series& series,
                                                     const std::vector<double>& elements) const {
  const std::string_view bytes(reinterpret_cast<const char*>(elements.data()),
                               elements.size() * sizeof(double));
  auto tensor = std::make_shared<Tensor>();
  tensor->dtype = dtype_;
  tensor->shape = shape_;
  Reduce(DType::kFloat64, bytes).StoreIn(*tensor);
  if (key_.kind == Kind::kTensor) {
    Probe(series.needs_elements, ElementsInMemory(DType::kFloat64, bytes), *tensor);
    return tensor;
  }
  auto histogram = std::make_shared<Tensor>();
  MakeHistogram(*tensor, elements, *histogram);
  return histogram;
}

}  // namespace trainrules
