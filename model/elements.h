#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace trainrules {

// One figure for each index of one axis of a tensor, taken over all its other axes.
struct UnitMeasure {
  enum class Kind : uint8_t { kMean, kShare };

  Kind kind = Kind::kMean;
  int axis = 0;  // 0 picks the channels or features by the shape. -1 is the last axis.
  // A share is of the elements from `low` to `high`.
  double low = 0;
  double high = 0;

  friend bool operator==(const UnitMeasure&, const UnitMeasure&) = default;
};

// What the rules need of a series' tensors beyond their statistics.
struct ElementNeeds {
  bool sample = false;
  bool classes = false;
  std::vector<UnitMeasure> units;
  bool whole = false;  // For export. No rule asks for it.

  bool Any() const { return sample || classes || !units.empty() || whole; }
};

// The part of a tensor's elements that ElementNeeds asked for. All but the whole is bounded.
struct Elements {
  static constexpr size_t kSampleSize = 1024;
  static constexpr size_t kMostUnits = 65'536;
  static constexpr int32_t kMostClasses = 65'536;
  static constexpr int32_t kNoClass = -1;

  // From places that depend only on the number of elements, so saves can be compared.
  std::vector<double> sample;
  std::vector<int32_t> classes;  // One for each example.
  std::vector<std::pair<UnitMeasure, std::vector<double>>> units;
  std::optional<std::string> whole;  // In the tensor's own type, little-endian and row by row.
  std::vector<std::string> strings;  // In its place, for a tensor of strings.
};

}  // namespace trainrules
