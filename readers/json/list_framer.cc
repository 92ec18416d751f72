#include "readers/json/list_framer.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "readers/tables/survey.h"

namespace trainrules::json {
namespace {

// Of the string, number or other character that `text` starts with. No string outlasts its line.
size_t TokenLength(std::string_view text) {
  size_t i = 1;
  if (IsDigit(text.front())) {
    while (i < text.size() && IsDigit(text[i])) ++i;
  }
  if (text.front() != '"') return i;
  while (i < text.size() && text[i] != '"') i += text[i] == '\\' ? 2 : 1;
  return std::min(i + 1, text.size());
}

int DepthChange(char c) { return (c == '{' || c == '[' ? 1 : 0) - (c == '}' || c == ']' ? 1 : 0); }

}  // namespace

void ListFramer::Add(const Line& line, const OnEntry& on_entry) {
  if (closed() || tables::IsRemark(line.text)) return;
  std::string_view text = line.text;
  if (!found()) FindList(text);
  if (found()) CutEntries(text, line, on_entry);
}

void ListFramer::FindList(std::string_view& text) {
  while (!text.empty() && !found()) {
    const std::string_view token = text.substr(0, TokenLength(text));
    text.remove_prefix(token.size());
    if (IsSpace(token.front()) || token == ":") continue;
    if (token == "[" && (key_.empty() || after_key_)) {
      stage_ = Stage::kInside;
      depth_ = 0;
      return;
    }
    after_key_ = depth_ == 1 && token.size() > 2 && token.substr(1, token.size() - 2) == key_;
    depth_ += DepthChange(token.front());
  }
}

void ListFramer::CutEntries(std::string_view text, const Line& line, const OnEntry& on_entry) {
  const auto finish_entry = [&] {
    if (!entry_.empty()) on_entry(entry_, position_);
    entry_.clear();
    depth_ = 0;
  };
  for (text = Trim(text); !text.empty() && !closed();) {
    const std::string_view token = text.substr(0, TokenLength(text));
    text.remove_prefix(token.size());
    const char c = token.front();
    if (depth_ == 0 && (c == ']' || c == '{')) finish_entry();
    if (depth_ == 0 && c == ']') {
      stage_ = Stage::kAfter;
    } else if (!entry_.empty() || (!IsSpace(c) && c != ',')) {
      if (entry_.empty()) position_ = {line.number, line.offset};
      entry_ += token;
      depth_ += DepthChange(c);
      if (c == '}' && depth_ <= 0) finish_entry();
    }
  }
  if (!entry_.empty()) entry_ += ' ';
  if (entry_.size() > kLongestEntry) {
    throw ReadError(fmt::format("the entry at line {} is longer than 16 MiB, or is never closed",
                                position_.line));
  }
}

}  // namespace trainrules::json
