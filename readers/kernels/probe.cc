#include "readers/kernels/probe.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace trainrules {
namespace {

using Shape = std::span<const int64_t>;

uint64_t Product(Shape sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), uint64_t{1}, std::multiplies<>());
}

// A few neighbours from each of many equal parts. Their place in the part varies, or else a part
// as long as a row would give the same column each time.
std::vector<double> TakeSample(const ElementReader& read, uint64_t count) {
  constexpr uint64_t kNeighbours = 4;
  constexpr uint64_t kParts = Elements::kSampleSize / kNeighbours;
  std::vector<double> sample(std::min<uint64_t>(count, Elements::kSampleSize));
  if (count <= Elements::kSampleSize) {
    read(0, sample);
    return sample;
  }
  for (uint64_t part = 0; part < kParts; ++part) {
    const uint64_t begin = count * part / kParts;
    const uint64_t choices = count * (part + 1) / kParts - begin - kNeighbours + 1;
    const uint64_t scattered = (part + 1) * 0x9E37'79B9'7F4A'7C15ULL >> 24;
    read(begin + scattered % choices, std::span(sample).subspan(part * kNeighbours, kNeighbours));
  }
  return sample;
}

// Features come last. Of an image, the height and width are most often equal, which tells whether
// its channels come before or after them.
int64_t UsualAxis(Shape shape) {
  const bool channels_last = shape.size() < 4 || (shape[1] == shape[2] && shape[2] != shape.back());
  return channels_last ? std::ssize(shape) - 1 : 1;
}

std::vector<double> MeasureUnits(const UnitMeasure& measure, const ElementReader& read,
                                 Shape shape) {
  constexpr uint64_t kMostElements = 1 << 26;
  constexpr uint64_t kChunk = 1 << 13;
  int64_t axis = measure.axis < 0 ? std::ssize(shape) + measure.axis : measure.axis;
  if (measure.axis == 0) axis = UsualAxis(shape);
  if (axis < 0 || axis >= std::ssize(shape)) return {};
  const auto units = static_cast<size_t>(shape[axis]);
  if (units > Elements::kMostUnits) return {};

  const uint64_t neighbours = Product(shape.subspan(axis + 1));
  const uint64_t count = std::min(Product(shape), kMostElements);
  const bool is_share = measure.kind == UnitMeasure::Kind::kShare;
  std::vector<double> sums(units);
  std::vector<double> counts(units);
  std::vector<double> chunk;
  size_t unit = 0;
  uint64_t left = neighbours;
  for (uint64_t first = 0; first < count; first += kChunk) {
    chunk.resize(std::min(kChunk, count - first));
    read(first, chunk);
    for (const double value : chunk) {
      if (IsFinite(value)) {
        const double is_inside = value >= measure.low && value <= measure.high ? 1 : 0;
        sums[unit] += is_share ? is_inside : value;
        ++counts[unit];
      }
      if (--left > 0) continue;
      left = neighbours;
      if (++unit == units) unit = 0;
    }
  }
  std::ranges::transform(sums, counts, sums.begin(),
                         [](double sum, double seen) { return seen > 0 ? sum / seen : kUnknown; });
  return sums;
}

bool IsOneHot(std::span<const double> values, size_t width) {
  for (; !values.empty(); values = values.subspan(width)) {
    const auto row = values.first(width);
    if (std::ranges::count(row, 1) != 1 || std::ranges::count(row, 0) != std::ssize(row) - 1) {
      return false;
    }
  }
  return true;
}

int32_t AsClass(double number) {
  return number >= 0 && number < Elements::kMostClasses ? static_cast<int32_t>(number)
                                                        : Elements::kNoClass;
}

// Whole numbers are classes, rows of scores name theirs by the highest, and lone probabilities are
// of class 1. Other numbers are no classes.
std::vector<int32_t> ReadClasses(const ElementReader& read, Shape shape) {
  constexpr uint64_t kMostElements = 1 << 20;
  const auto width = static_cast<size_t>(shape.size() < 2 ? 1 : shape.back());
  std::vector<double> values(std::min(Product(shape), kMostElements / width * width));
  read(0, values);
  const bool whole = std::ranges::all_of(values, [](double x) { return x == std::floor(x); });
  std::vector<int32_t> classes;
  if (width > 1 && (!whole || IsOneHot(values, width))) {
    for (std::span<const double> rest = values; !rest.empty(); rest = rest.subspan(width)) {
      const auto row = rest.first(width);
      const bool has_nan = std::ranges::any_of(row, [](double x) { return std::isnan(x); });
      const auto highest = static_cast<double>(std::ranges::max_element(row) - row.begin());
      classes.push_back(has_nan ? Elements::kNoClass : AsClass(highest));
    }
  } else if (whole || std::ranges::all_of(values, [](double x) { return x >= 0 && x <= 1; })) {
    for (const double value : values) classes.push_back(AsClass(std::round(value)));
  }
  return classes;
}

}  // namespace

void Probe(const ElementNeeds& needs, const ElementReader& read, Tensor& tensor) {
  if (!read || !tensor.shape || Product(*tensor.shape) == 0) return;
  const Shape shape = *tensor.shape;
  auto elements = std::make_shared<Elements>();
  if (needs.sample) elements->sample = TakeSample(read, Product(shape));
  if (needs.classes) elements->classes = ReadClasses(read, shape);
  for (const UnitMeasure& measure : needs.units) {
    elements->units.emplace_back(measure, MeasureUnits(measure, read, shape));
  }
  tensor.elements = std::move(elements);
}

}  // namespace trainrules
