#include "outputs/json_writer.h"

#include <fmt/core.h>

#include <utility>

#include "model/format.h"
#include "model/sample.h"
#include "model/text.h"

namespace trainrules {

void JsonWriter::BreakLine() {
  if (layout_ == Layout::kIndented) text_.append("\n").append(2 * depth_, ' ');
}

void JsonWriter::Literal(std::string_view text) {
  if (!std::exchange(after_key_, false) && depth_ > 0) {
    if (!is_first_) text_ += layout_ == Layout::kIndented ? "," : ", ";
    BreakLine();
  }
  is_first_ = false;
  text_ += text;
}

JsonWriter& JsonWriter::Key(std::string_view key) {
  String(key);
  text_ += ": ";
  after_key_ = true;
  return *this;
}

void JsonWriter::String(std::string_view text) {
  Literal("\"");
  while (!text.empty()) {
    const char c = text.front();
    const size_t length = static_cast<uint8_t>(c) < 0x80 ? 1 : Utf8SequenceLength(text);
    if (length == 0) {
      text_ += "\\ufffd";
    } else if (static_cast<uint8_t>(c) < 0x20) {
      text_ += c == '\n' ? "\\n" : fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') text_ += '\\';
      text_ += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  text_ += '"';
}

void JsonWriter::StringOrNull(std::string_view text) { text.empty() ? Null() : String(text); }

void JsonWriter::Number(double value) {
  if (IsFinite(value)) {
    Literal(FormatExact(value));
  } else if (IsKnown(value)) {
    String(FormatExact(value));
  } else {
    Null();
  }
}

void JsonWriter::Step(int64_t step) { step == kNoStep ? Null() : Literal(std::to_string(step)); }

std::string JsonWriter::Take() {
  text_ += '\n';
  is_first_ = true;
  return std::exchange(text_, "");
}

}  // namespace trainrules
