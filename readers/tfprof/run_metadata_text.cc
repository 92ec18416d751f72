#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <protozero/varint.hpp>

#include "model/text.h"
#include "readers/io/storage.h"
#include "readers/tfevents/fields.h"
#include "readers/tfprof/run_metadata.h"

namespace trainrules::tfprof {
namespace {

// A message is known by the name of the field that holds it.
struct Field {
  std::string_view parent;
  std::string_view name;
  uint32_t number;
};

constexpr auto kFields = std::to_array<Field>({
    {"", "step_stats", 1},
    {"step_stats", "dev_stats", 1},
    {"dev_stats", "device", 1},
    {"dev_stats", "node_stats", 2},
    {"node_stats", "node_name", 1},
    {"node_stats", "all_start_micros", 2},
    {"node_stats", "op_end_rel_micros", 4},
    {"node_stats", "memory", 6},
    {"node_stats", "output", 7},
    {"node_stats", "timeline_label", 8},
    {"node_stats", "memory_stats", 12},
    {"memory", "total_bytes", 2},
    {"memory_stats", "temp_memory_size", 1},
    {"memory_stats", "persistent_memory_size", 3},
    {"output", "slot", 1},
    {"output", "tensor_description", 3},
    {"tensor_description", "shape", 2},
    {"shape", "dim", 2},
    {"shape", "unknown_rank", 3},
    {"dim", "size", 1},
    {"", "partition_graphs", 3},
    {"partition_graphs", "node", 1},
    {"node", "name", 1},
    {"node", "op", 2},
    {"node", "input", 3},
    {"node", "device", 4},
    {"node", "attr", 5},
    {"attr", "key", 1},
    {"attr", "value", 2},
    {"value", "list", 1},
    {"value", "s", 2},
    {"value", "b", 5},
    {"value", "shape", 7},
    {"list", "i", 3},
    {"list", "shape", 7},
});

constexpr std::string_view kUnread = "?";

void AppendVarint(uint64_t value, std::string& bytes) {
  protozero::write_varint(std::back_inserter(bytes), value);
}

class Transcoder {
 public:
  explicit Transcoder(std::string_view text) : text_(text) {
    if (text.starts_with("\xEF\xBB\xBF")) at_ = 3;
  }

  // Up to `closer`, which is '\0' for the end of the text.
  std::string Fields(std::string_view parent, char closer, int depth) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) Fail("it nests too deeply");
    std::string bytes;
    while (Peek() != closer) {
      const std::string_view name = Word();
      const auto field = std::ranges::find_if(
          kFields, [&](const Field& one) { return one.name == name && one.parent == parent; });
      const Field* known = field == kFields.end() ? nullptr : &*field;
      Take(':');
      if (Take('[')) {
        for (; !Take(']'); Take(',')) Value(known, depth, bytes);
      } else {
        Value(known, depth, bytes);
      }
      if (!Take(',')) Take(';');
    }
    if (closer == '\0' && at_ < text_.size()) Fail("a zero byte is no text");
    ++at_;
    return bytes;
  }

 private:
  [[noreturn]] void Fail(std::string_view cause) const {
    const auto line = 1 + std::ranges::count(text_.substr(0, at_), '\n');
    throw ReadError(
        fmt::format("line {}: {}", line, at_ >= text_.size() ? "it is cut off" : cause));
  }

  // The next character outside spaces and comments, or '\0'.
  char Peek() {
    while (at_ < text_.size() && (IsSpace(text_[at_]) || text_[at_] == '#')) {
      at_ = text_[at_] == '#' ? std::min(text_.find('\n', at_), text_.size()) : at_ + 1;
    }
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  bool Take(char wanted) {
    if (Peek() != wanted) return false;
    ++at_;
    return true;
  }

  std::string_view Word() {
    const auto fits = [](char c) {
      return IsLetter(c) || IsDigit(c) || c == '_' || c == '.' || c == '-' || c == '+';
    };
    const size_t start = at_;
    while (at_ < text_.size() && fits(text_[at_])) ++at_;
    if (at_ == start) Fail("a name or a value should come here");
    return text_.substr(start, at_ - start);
  }

  // Adjacent strings are one.
  std::string Quoted() {
    std::string content;
    for (char quote = Peek(); quote == '"' || quote == '\''; quote = Peek()) {
      for (++at_; at_ < text_.size() && text_[at_] != quote;) {
        content += text_[at_++] == '\\' ? Escaped() : text_[at_ - 1];
      }
      if (at_++ >= text_.size()) Fail("");
    }
    return content;
  }

  char Escaped() {
    if (at_ == text_.size()) Fail("");
    const bool is_hex = text_[at_] == 'x';
    const char* digits = text_.data() + at_ + (is_hex ? 1 : 0);
    unsigned code = 0;
    const auto [stop, error] = std::from_chars(
        digits, text_.data() + std::min(at_ + 3, text_.size()), code, is_hex ? 16 : 8);
    if (error == std::errc()) {
      at_ = static_cast<size_t>(stop - text_.data());
      return static_cast<char>(code);
    }
    const char c = text_[at_++];
    const size_t named = std::string_view("nrt").find(c);
    return named == std::string_view::npos ? c : "\n\r\t"[named];
  }

  // `field` is null for one that is not read.
  void Value(const Field* field, int depth, std::string& bytes) {
    const char first = Peek();
    std::string content;
    if (first == '{' || first == '<') {
      ++at_;
      content =
          Fields(field != nullptr ? field->name : kUnread, first == '{' ? '}' : '>', depth + 1);
    } else if (first == '"' || first == '\'') {
      content = Quoted();
    } else {
      const std::string_view word = Word();
      if (field == nullptr) return;
      int64_t number = word == "true" ? 1 : 0;
      const char* end = word.data() + word.size();
      if (word != "true" && word != "false" &&
          std::from_chars(word.data(), end, number).ptr != end) {
        Fail(fmt::format("{} should be a whole number", field->name));
      }
      AppendVarint(tfevents::Varint(field->number), bytes);
      AppendVarint(static_cast<uint64_t>(number), bytes);
      return;
    }
    if (field == nullptr) return;
    AppendVarint(tfevents::Bytes(field->number), bytes);
    AppendVarint(content.size(), bytes);
    bytes += content;
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

bool StartsLikeRunMetadataText(std::string_view head) {
  if (head.starts_with("\xEF\xBB\xBF")) head.remove_prefix(3);
  head = Trim(head);
  return head.starts_with("step_stats") &&
         head.substr(0, 64).find("dev_stats") != std::string::npos;
}

std::string RunMetadataFromText(std::string_view text) {
  return Transcoder(text).Fields("", '\0', 0);
}

}  // namespace trainrules::tfprof
