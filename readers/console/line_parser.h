#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/console/number.h"
#include "readers/console/vocabulary.h"
#include "readers/source_spec.h"

namespace trainrules::console {

struct Reading {
  std::string_view name;
  Number number;
  Role role = Role::kOther;
  Phase phase = Phase::kNone;  // Where the line tells it and the name does not.
  Phase named_phase = Phase::kNone;

  bool trains() const { return phase <= Phase::kTrain && named_phase <= Phase::kTrain; }
};

struct Counter {
  int64_t value = 0;
  std::optional<double> total;
  Role role = Role::kOther;  // kOther for "50/500" without a key.
  std::string_view text;
};

// What one line says. It points into the line and the parser, until the next line.
struct ParsedLine {
  std::string_view text;  // Without escapes and prefix.
  std::string worker;
  std::optional<Counter> step;
  std::optional<Number> epoch;
  std::vector<Reading> readings;  // Empty for a heading, such as "Epoch 2/10".
  Phase phase = Phase::kNone;     // Of the line as a whole, as in "Test: [3/50] loss 1.2".
  bool has_bar = false;
  std::string fault;  // What could not be read.
  // Ranks that write at once garble lines of a healthy run, so a guessed value's loss is no damage.
  bool fault_is_damage = false;

  bool is_evaluation() const { return phase > Phase::kTrain; }
};

// Reads the lines of one log, in order.
class LineParser {
 public:
  virtual ~LineParser() = default;

  // Null for a line that says nothing of the training.
  virtual const ParsedLine* Parse(std::string_view line) = 0;
};

// Reads `key: value`, `key=value`, `key value` and dict lines.
std::unique_ptr<LineParser> MakePairParser(std::string_view step_key);

// Reads by the named groups of a regular expression. Throws ReadError if it is of no use.
std::unique_ptr<LineParser> MakePatternParser(const std::string& pattern);

inline std::unique_ptr<LineParser> MakeLineParser(const SourceSpec& source) {
  return source.pattern.empty() ? MakePairParser(source.step) : MakePatternParser(source.pattern);
}

// A step is a whole number that a double holds exactly.
inline std::optional<int64_t> AsStep(double value) {
  if (!(value >= 0 && value <= 0x1p53)) return std::nullopt;
  const auto step = static_cast<int64_t>(value);
  return static_cast<double>(step) == value ? std::optional(step) : std::nullopt;
}

}  // namespace trainrules::console
