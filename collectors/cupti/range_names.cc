#include "collectors/cupti/range_names.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "model/text.h"

namespace trainrules::cupti {
namespace {

constexpr auto kStepNames = std::to_array<std::string_view>(
    {"step", "train_step", "training_step", "global_step", "iteration", "iter", "ProfilerStep"});
constexpr auto kLoadNames = std::to_array<std::string_view>(
    {"data", "dataloader", "data_loading", "load_data", "load_batch", "get_batch", "next_batch"});

constexpr std::string_view kSeparators = " _-#:=/";

bool IsSeparator(char c) { return kSeparators.find(c) != std::string_view::npos; }
char Lower(char c) { return IsUpper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

// Case and separators do not count. Returns the number that follows `word`, or kNoStep if nothing
// does.
std::optional<int64_t> Match(std::string_view name, std::string_view word) {
  const auto skip_separators = [&] {
    name.remove_prefix(std::min(name.find_first_not_of(kSeparators), name.size()));
  };
  for (const char c : word) {
    if (IsSeparator(c)) continue;
    skip_separators();
    if (name.empty() || Lower(name.front()) != Lower(c)) return std::nullopt;
    name.remove_prefix(1);
  }
  skip_separators();
  if (name.empty()) return kNoStep;
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  // "step 12/500" and emit_nvtx's "step 12, op_id = 7" are steps, and "step 12 forward" is not.
  const bool ends = stop == name.data() + name.size() || *stop == '/' || *stop == ',';
  return error == std::errc() && ends && number < kStepLimit ? std::optional(number) : std::nullopt;
}

}  // namespace

Meaning MeaningOf(std::string_view name, std::string_view step_name) {
  using Names = std::span<const std::string_view>;
  for (const std::string_view word : step_name.empty() ? Names(kStepNames) : Names(&step_name, 1)) {
    if (const auto step = Match(name, word)) return {Meaning::Role::kStep, *step};
  }
  const auto fits = [&](std::string_view word) { return Match(name, word).has_value(); };
  if (name.starts_with("enumerate(DataLoader)") || std::ranges::any_of(kLoadNames, fits)) {
    return {Meaning::Role::kLoad};
  }
  return {};
}

}  // namespace trainrules::cupti
