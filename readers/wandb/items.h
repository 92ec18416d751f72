#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules::wandb {

// A record that passes its checksum but whose content makes no sense.
class MalformedRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One value of a record that is not an object.
struct Item {
  std::string name;       // Nested keys are joined with dots, as wandb shows them.
  size_t key_offset = 0;  // Where the innermost key starts in the name.
  std::optional<double> number;
  std::string json;  // Of what is no number.

  std::string_view key() const { return std::string_view(name).substr(key_offset); }
  // The name of the object that holds it, or "".
  std::string_view parent() const {
    return std::string_view(name).substr(0, key_offset == 0 ? 0 : key_offset - 1);
  }
};

// The values of one record. Some versions of wandb write an object as JSON text and others as an
// item for each member; here both look the same.
class Items {
 public:
  static constexpr size_t kDeepestNesting = 64;
  static constexpr size_t kMostItems = 1'000'000;
  static constexpr size_t kLongestName = 4 << 10;

  void Clear() { size_ = 0; }
  // Takes a HistoryItem or StatsItem message. Throws MalformedRecord or protozero::exception.
  void Add(std::string_view message);

  std::span<const Item> all() const { return {items_.data(), size_}; }

 private:
  void AddObject(std::string_view json);
  template <typename Object>
  void AddMembers(Object object, size_t depth);
  void AddJson(std::string_view json);
  void Descend(std::string_view key);
  Item& Append();

  // Items past `size_` are kept for their buffers.
  std::vector<Item> items_;
  size_t size_ = 0;
  std::string name_;
  size_t key_offset_ = 0;
};

// The numbers of a JSON list. Empty if it holds anything else.
std::vector<double> ParseNumbers(std::string_view json);

}  // namespace trainrules::wandb
