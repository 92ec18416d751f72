#include "cli/config/origins.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "outputs/terminal.h"

namespace trainrules {
namespace {

// Quoting and folding only add characters or change white space, so the value's other characters
// appear in the file in the same order.
size_t FileOffset(std::string_view text, size_t start, std::string_view value, size_t offset) {
  if (value.empty() || start >= text.size()) return std::min(start, text.size());
  size_t at = start;
  if (text[at] == '"' || text[at] == '\'') {
    ++at;
  } else if (text[at] == '>' || text[at] == '|') {
    at = std::min(text.find('\n', at), text.size());
  }
  for (size_t i = 0; i < value.size(); ++i) {
    if (IsSpace(value[i])) continue;
    const size_t found = text.find(value[i], at);
    if (found == std::string_view::npos) return start;
    if (i >= offset) return found;
    at = found + 1;
  }
  return at;
}

}  // namespace

size_t Origins::AddFile(std::string name, std::string text) {
  files_.push_back({std::move(name), std::move(text)});
  return files_.size() - 1;
}

SourceText Origins::Add(size_t file, size_t offset, std::string value) {
  origins_.push_back({file, offset, value});
  return {std::move(value), origins_.size() - 1};
}

std::string Origins::Describe(const LanguageError& error, std::string_view kind) const {
  constexpr size_t kShownEachSide = 100;
  const Origin& origin = origins_.at(error.origin);
  const File& file = files_[origin.file];
  const std::string_view text = file.text;
  const size_t offset = FileOffset(text, origin.offset, origin.value, error.offset);
  const std::string_view before = text.substr(0, offset);
  const size_t line = 1 + static_cast<size_t>(std::ranges::count(before, '\n'));
  std::string_view left = before.substr(before.rfind('\n') + 1);
  const size_t column = CountCharacters(left) + 1;
  left.remove_prefix(left.size() - std::min(left.size(), kShownEachSide));
  const std::string_view right =
      text.substr(offset, std::min(text.find('\n', offset) - offset, kShownEachSide));

  const std::string shown_left = Printable(left);
  const std::string margin(std::to_string(line).size(), ' ');
  std::string description =
      fmt::format("{}:{}:{}: {}: {}\n {} | {}{}\n {} | {}^", Printable(file.name), line, column,
                  kind, Printable(error.what()), line, shown_left, Printable(right), margin,
                  std::string(CountCharacters(shown_left), ' '));
  if (!error.hint.empty()) description += fmt::format("\n {} = {}", margin, Printable(error.hint));
  return description;
}

}  // namespace trainrules
