#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/pattern.h"
#include "model/series.h"

namespace trainrules {

// The collection of series that nothing else places.
inline constexpr std::string_view kOtherCollection = "other";

// A name as lower-case words between single spaces: "fc1.weight/Grad" is "fc1 weight grad".
std::string NameAsWords(std::string_view name);

// Says what a series means from its name. Patterns are matched against NameAsWords.
struct NameTable {
  enum class Subject : uint8_t { kAny, kScalar, kTensor, kDevice };

  struct Entry {
    std::vector<std::string> collections;
    Subject subject = Subject::kAny;
    std::vector<Pattern> all_of;
    std::vector<Pattern> none_of;
    // A scalar of this entry is a statistic of a tensor, and its name says which.
    bool is_statistic = false;
  };

  // A config's own names, as globs on the name as written.
  struct Custom {
    std::string collection;
    std::vector<std::string> globs;
  };

  std::vector<Entry> entries;  // The first that fits wins.
  std::vector<std::pair<Statistic, Pattern>> statistics;
  std::vector<std::pair<Mode, Pattern>> scalar_modes;
  std::vector<std::pair<Mode, Pattern>> tensor_modes;
  std::vector<std::pair<Mode, Pattern>> mode_folders;
  std::vector<Pattern> worker_folders;
  std::set<std::string, std::less<>> measure_words;  // Left out of a series' layer.
  std::vector<Custom> custom;

  // Adds collections, and sets the mode, the layer and what a scalar stands for. What the config or
  // the format says of a series is believed over its name.
  void Place(Series& series) const;

  std::optional<Mode> ModeOfFolder(std::string_view folder) const;
  bool IsWorkerFolder(std::string_view folder) const;
  // Every collection that the table or the config can give.
  std::vector<std::string> Collections() const;
};

}  // namespace trainrules
