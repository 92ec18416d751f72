#include "model/profile.h"

#include <algorithm>

#include "model/text.h"

namespace trainrules {

std::span<const FigureInfo> AllFigures() {
  static constexpr std::array<FigureInfo, kFigureCount> kFigures = {{
      {Figure::kBusy, "busy_us", "profile/busy"},
      {Figure::kCompute, "compute_us", "profile/compute"},
      {Figure::kCommunication, "communication_us", "profile/communication"},
      {Figure::kExposedCommunication, "exposed_communication_us", "profile/exposed_communication"},
      {Figure::kCopy, "copy_us", "profile/copy"},
      {Figure::kCopyToDevice, "copy_to_device_us", "profile/copy_to_device"},
      {Figure::kLoader, "loader_us", "profile/loader"},
      {Figure::kInputWait, "input_wait_us", "profile/input_wait"},
      {Figure::kKernelCount, "kernel_count", "profile/kernel_count"},
      {Figure::kKernelMedian, "kernel_median_us", "profile/kernel_median"},
      {Figure::kPeakMemory, "peak_memory_bytes", "profile/peak_memory"},
      {Figure::kTime, "time_us", "profile/step_time"},
  }};
  return kFigures;
}

std::string ShortKernelName(std::string_view name) {
  if (name.starts_with("Mem")) return std::string(name);  // "Memcpy HtoD (Pinned -> Device)".
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string outside;
  std::string inside;
  int depth = 0;
  for (const char c : name) {
    if (c == '<' || c == '(') ++depth;
    (depth == 0 ? outside : inside) += c;
    if ((c == '>' || c == ')') && depth > 0) --depth;
  }
  outside =
      Trim(outside.substr(outside.rfind("::") == std::string::npos ? 0 : outside.rfind("::") + 2));
  // PyTorch's element-wise kernels, and CUTLASS's, share a few names and differ in an argument.
  if (const size_t word = std::min(inside.find("Functor"), inside.find("cutlass_"));
      word != std::string::npos) {
    constexpr std::string_view kBetweenWords = " ,:<>()";
    const size_t start = inside.find_last_of(kBetweenWords, word) + 1;
    outside += "<" + inside.substr(start, inside.find_first_of(kBetweenWords, word) - start) + ">";
  }
  constexpr size_t kLongest = 72;
  if (outside.empty()) outside = name;
  return outside.size() > kLongest ? outside.substr(0, kLongest) + "…" : outside;
}

}  // namespace trainrules
