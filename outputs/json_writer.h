#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trainrules {

// Builds strict JSON. Non-finite numbers become the strings "NaN", "Infinity" and "-Infinity",
// unknown numbers and missing steps become null, and bytes that are not UTF-8 become U+FFFD.
class JsonWriter {
 public:
  enum class Layout : bool { kOneLine, kIndented };

  explicit JsonWriter(Layout layout) : layout_(layout) {}

  // Both take a function that writes the content.
  template <typename Content>
  void Object(const Content& content, Layout layout = Layout::kIndented) {
    Nest('{', '}', layout, content);
  }
  template <typename Items, typename WriteItem>
  void Array(const Items& items, const WriteItem& write, Layout layout = Layout::kIndented) {
    Nest('[', ']', layout, [&] {
      for (const auto& item : items) write(item);
    });
  }
  template <typename Items>
  void Strings(const Items& items) {
    Array(
        items, [this](std::string_view item) { String(item); }, Layout::kOneLine);
  }

  JsonWriter& Key(std::string_view key);
  void String(std::string_view text);
  void StringOrNull(std::string_view text);
  void Number(double value);
  void Count(uint64_t count) { Literal(std::to_string(count)); }
  void Step(int64_t step);
  void Boolean(bool value) { Literal(value ? "true" : "false"); }
  void Null() { Literal("null"); }

  // The text so far, with a line ending. The writer is then ready for another document.
  std::string Take();

 private:
  template <typename Content>
  void Nest(char open, char close, Layout layout, const Content& content) {
    Literal({&open, 1});
    const Layout outer = layout_;
    if (layout == Layout::kOneLine) layout_ = layout;
    ++depth_;
    is_first_ = true;
    content();
    --depth_;
    if (!is_first_) BreakLine();
    text_ += close;
    is_first_ = false;
    layout_ = outer;
  }

  void Literal(std::string_view text);
  void BreakLine();

  Layout layout_;
  std::string text_;
  size_t depth_ = 0;
  bool is_first_ = true;
  bool after_key_ = false;
};

}  // namespace trainrules
