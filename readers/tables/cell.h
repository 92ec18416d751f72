#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "model/unknown.h"

namespace trainrules::tables {

// One value of a row, whether of a CSV file or a JSON record.
struct Cell {
  std::string_view text;     // Without quotes and padding.
  double number = kUnknown;  // Known if the text is a number as programs print them.
};

// Reads numbers as people and spreadsheets write them too: "1.234,5", "93%", "tensor(0.5)".
// What "1,234" means is learnt from the file's other numbers.
class Notation {
 public:
  enum class Kind : uint8_t { kNumber, kMissing, kText, kAmbiguous };
  struct Reading {
    Kind kind = Kind::kText;
    double number = kUnknown;
  };

  static Notation WithDecimalPoint() {
    Notation notation;
    notation.saw_point_ = true;
    return notation;
  }

  // Learns from a row, and forgets the `number` of cells whose point may stand for thousands.
  void Learn(std::span<Cell> cells, char separator);
  Reading Read(std::string_view text) const;

 private:
  bool saw_point_ = false;
  bool saw_comma_ = false;
};

}  // namespace trainrules::tables
