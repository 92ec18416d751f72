#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/elements.h"
#include "model/statistic.h"

namespace trainrules {

enum class Mode : uint8_t { kNone, kTrain, kEval, kPredict, kGlobal };
enum class Kind : uint8_t { kScalar, kHistogram, kTensor };

// Indexed by the enum. The name of Mode::kNone is empty.
std::span<const std::string_view> ModeNames();
std::span<const std::string_view> KindNames();
std::string_view NameOf(Mode mode);
std::string_view NameOf(Kind kind);

// What tells two series of one run apart, as the files record it.
struct SeriesKey {
  std::string name;
  std::string worker;
  std::string device;
  std::string label;  // Anything else that differs, such as an add_scalars folder.
  Mode recorded_mode = Mode::kNone;
  Kind kind = Kind::kScalar;

  friend auto operator<=>(const SeriesKey&, const SeriesKey&) = default;
};

// A series and what it means. It does not change once a sample points to it.
struct Series : SeriesKey {
  // Dense within the run. It depends on thread timing, so no result may.
  uint32_t index = 0;
  Mode mode = Mode::kNone;  // The recorded mode, or else the one that the name tells.
  std::vector<std::string> collections;
  // Set where a scalar is one statistic of a tensor, such as a layer's gradient norm.
  std::optional<Statistic> stands_for;
  // Its name without the words for what is measured, so the same for a weight and its gradient.
  std::string layer;
  bool needs_statistics = true;  // False lets readers skip a tensor's elements.
  ElementNeeds needs_elements;

  bool In(std::string_view collection) const;
};

// The name with whatever else identifies the series, for people: "loss (eval, rank_1)".
std::string DisplayName(const Series& series);

}  // namespace trainrules
