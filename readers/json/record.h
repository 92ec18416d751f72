#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "readers/tables/cell.h"

namespace trainrules::json {

// Flattens one JSON object into a row: {"train": {"loss": 1}} has the cell "train/loss". Lists
// stay as text, and null and booleans are empty cells.
//
// simdjson does not serve here: it cannot tell a cut-off record from a broken one, nor give the
// keys of a record's first part, and it refuses a record for one byte that is not UTF-8.
class Record {
 public:
  static constexpr int kDeepest = 64;
  enum class Status : uint8_t { kWhole, kUnfinished, kBroken };

  // Parses the object at the start of `text`, and removes it with any comma that follows.
  // Whatever the status, the row holds the members that were whole.
  Status Parse(std::string_view& text);

  // Valid as long as the text is, and until the next parse.
  const std::vector<std::string_view>& names() const { return names_; }
  const std::vector<tables::Cell>& cells() const { return cells_; }
  // What was wrong with a broken record.
  const std::string& error() const { return error_; }

 private:
  bool ParseObject(std::string_view prefix, int depth);
  bool ParseValue(std::string_view name, int depth);
  bool ParseWord(tables::Cell& cell);
  bool ParseString(std::string_view& text);
  bool SkipList(int depth);
  bool Take(char c);
  void SkipSpace();
  bool Fail(std::string_view expected);
  std::string& NewString();

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::vector<std::string_view> names_;
  std::vector<tables::Cell> cells_;
  std::deque<std::string> strings_;  // Joined names and unescaped text, reused between records.
  size_t strings_used_ = 0;
  size_t joined_bytes_ = 0;
  std::string error_;
};

}  // namespace trainrules::json
