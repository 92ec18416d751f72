#include "model/series.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace trainrules {
namespace {

constexpr std::array<std::string_view, 5> kModes = {"", "train", "eval", "predict", "global"};
constexpr std::array<std::string_view, 3> kKinds = {"scalar", "histogram", "tensor"};

}  // namespace

std::span<const std::string_view> ModeNames() { return kModes; }
std::span<const std::string_view> KindNames() { return kKinds; }
std::string_view NameOf(Mode mode) { return kModes.at(static_cast<size_t>(mode)); }
std::string_view NameOf(Kind kind) { return kKinds.at(static_cast<size_t>(kind)); }

bool Series::In(std::string_view collection) const {
  return std::ranges::find(collections, collection) != collections.end();
}

std::string DisplayName(const Series& series) {
  std::vector<std::string> parts;
  if (series.recorded_mode == Mode::kEval || series.recorded_mode == Mode::kPredict) {
    parts.emplace_back(NameOf(series.recorded_mode));
  }
  if (!series.label.empty()) parts.push_back(series.label);
  if (!series.worker.empty()) parts.push_back(series.worker);
  if (!series.device.empty()) {
    // TensorFlow's devices, such as "/job:worker/device:CPU:0", say what they are.
    parts.push_back((series.device.starts_with('/') ? "" : "GPU ") + series.device);
  }
  return parts.empty() ? series.name : series.name + " (" + Join(parts, ", ") + ")";
}

}  // namespace trainrules
