#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "readers/tables/row_reader.h"
#include "readers/text/line_reader.h"

namespace trainrules::json {

// Cuts the entries out of one list in a JSON document, however they lie on its lines.
class ListFramer {
 public:
  static constexpr size_t kLongestEntry = 16 << 20;

  // Is given what stands between the list's commas, which in a damaged file may be anything.
  using OnEntry = std::function<void(std::string_view text, tables::Position position)>;

  // The list is the top object's member `key` or, with no key, the document itself.
  explicit ListFramer(std::string key) : key_(std::move(key)) {}

  // Throws ReadError past the limit.
  void Add(const Line& line, const OnEntry& on_entry);

  bool found() const { return stage_ != Stage::kBefore; }
  bool closed() const { return stage_ == Stage::kAfter; }
  // The entry that is not yet whole.
  std::string_view rest() const { return entry_; }
  tables::Position position() const { return position_; }

 private:
  enum class Stage : uint8_t { kBefore, kInside, kAfter };

  // Removes what it has used of the text.
  void FindList(std::string_view& text);
  void CutEntries(std::string_view text, const Line& line, const OnEntry& on_entry);

  std::string key_;
  Stage stage_ = Stage::kBefore;
  int64_t depth_ = 0;
  bool after_key_ = false;
  std::string entry_;
  tables::Position position_;
};

}  // namespace trainrules::json
