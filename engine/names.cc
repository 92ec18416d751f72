#include "engine/names.h"

#include <algorithm>

#include "model/text.h"

namespace trainrules {
namespace {

bool AnyFound(const std::vector<Pattern>& patterns, const std::string& words) {
  return std::ranges::any_of(patterns, [&](const Pattern& one) { return one.FoundIn(words); });
}

template <typename T>
std::optional<T> FirstFound(const std::vector<std::pair<T, Pattern>>& table,
                            const std::string& words) {
  for (const auto& [result, pattern] : table) {
    if (pattern.FoundIn(words)) return result;
  }
  return std::nullopt;
}

bool Fits(const NameTable::Entry& entry, const Series& series, const std::string& words) {
  using enum NameTable::Subject;
  const bool is_scalar = series.kind == Kind::kScalar;
  if ((entry.subject == kScalar && !is_scalar) || (entry.subject == kTensor && is_scalar) ||
      (entry.subject == kDevice && series.device.empty())) {
    return false;
  }
  return std::ranges::all_of(entry.all_of, [&](const Pattern& p) { return p.FoundIn(words); }) &&
         !AnyFound(entry.none_of, words);
}

std::string Without(const std::set<std::string, std::less<>>& unwanted, std::string_view words) {
  std::vector<std::string_view> kept;
  while (!words.empty()) {
    const std::string_view word = words.substr(0, words.find(' '));
    if (!unwanted.contains(word)) kept.push_back(word);
    words.remove_prefix(std::min(word.size() + 1, words.size()));
  }
  return Join(kept, " ");
}

void AddCollection(std::string_view collection, Series& series) {
  if (!series.In(collection)) series.collections.emplace_back(collection);
}

// "run=best_lr" tells whose series it is, not what it measures.
std::string MeaningfulPart(const std::string& label) {
  const size_t sign = label.find('=');
  if (sign == std::string::npos) return label;
  const size_t space = label.rfind(' ', sign);
  return space == std::string::npos ? "" : label.substr(0, space);
}

}  // namespace

std::string NameAsWords(std::string_view name) {
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    const bool in_word = IsLetter(c) || IsDigit(c) || static_cast<uint8_t>(c) >= 0x80;
    // "CrossEntropyLoss", "MSELoss" and "L1Loss" each end in the word "loss".
    const bool starts_word =
        IsUpper(c) && i + 2 < name.size() && IsLower(name[i + 1]) && IsLower(name[i + 2]);
    if ((!in_word || starts_word) && !words.empty() && words.back() != ' ') words += ' ';
    if (in_word) words += c;
  }
  return Lowercase(Trim(words));
}

void NameTable::Place(Series& series) const {
  for (const Custom& own : custom) {
    const auto fits = [&](const std::string& glob) { return GlobMatches(glob, series.name); };
    if (std::ranges::any_of(own.globs, fits)) AddCollection(own.collection, series);
  }
  const auto is_given = [&](const Entry& entry) {
    return std::ranges::any_of(entry.collections,
                               [&](const auto& name) { return series.In(name); });
  };
  const bool has_meaning = std::ranges::any_of(entries, is_given) || series.In(kOtherCollection);

  const std::string words = NameAsWords(series.name + " " + MeaningfulPart(series.label));
  const auto entry = std::ranges::find_if(
      entries, [&](const Entry& candidate) { return Fits(candidate, series, words); });
  if (entry != entries.end() && (!has_meaning || is_given(*entry))) {
    for (const std::string& collection : entry->collections) AddCollection(collection, series);
    if (entry->is_statistic) series.stands_for = FirstFound(statistics, words);
  } else if (!has_meaning) {
    AddCollection(kOtherCollection, series);
  }

  series.layer = Without(measure_words, NameAsWords(series.name));
  if (series.mode == Mode::kNone || series.mode == Mode::kGlobal) {
    series.mode = FirstFound(series.kind == Kind::kScalar ? scalar_modes : tensor_modes, words)
                      .value_or(series.mode);
  }
}

std::optional<Mode> NameTable::ModeOfFolder(std::string_view folder) const {
  return FirstFound(mode_folders, NameAsWords(folder));
}

bool NameTable::IsWorkerFolder(std::string_view folder) const {
  return AnyFound(worker_folders, NameAsWords(folder));
}

std::vector<std::string> NameTable::Collections() const {
  std::vector<std::string> names = {std::string(kOtherCollection)};
  for (const Entry& entry : entries) {
    names.insert(names.end(), entry.collections.begin(), entry.collections.end());
  }
  for (const Custom& own : custom) names.push_back(own.collection);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace trainrules
