#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/series.h"

// What the name of a column or key tells of a table's shape. What a series means is for the table
// of names to say.
namespace trainrules::tables {

enum class Role : uint8_t {
  kMeasure,
  kStep,   // It can be the axis.
  kEpoch,  // Likewise, and it may have a fraction.
  kTime,
  kMode,
  kWorker,
  kGroup,  // It tells apart experiments that share a file.
  kName,   // Long form has a row for each name and value.
  kValue,
  kSummary,  // Hugging Face's last row has two of these, and holds averages of the whole run.
  kIdentifier,
};

struct Meaning {
  static constexpr int kRequestedStep = 0;

  Role role = Role::kMeasure;
  int step_rank = 0;  // Of the columns that can be the axis, the lowest is.

  bool is_axis() const { return role == Role::kStep || role == Role::kEpoch; }
};

// "Train/globalStep" is "train global step".
std::string Words(std::string_view name);

// `requested_step` is the column that the user set, or empty.
Meaning MeaningOf(std::string_view name, std::string_view requested_step);

bool NamesLoss(std::string_view name);
// Whether the name is one that training logs have and data sets do not.
bool NamesTrainingMeasure(std::string_view name);

// The mode that the first such word in the name gives, as "val" does.
Mode ModeNamedIn(std::string_view name);

}  // namespace trainrules::tables
