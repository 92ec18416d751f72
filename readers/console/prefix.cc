#include "readers/console/prefix.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "readers/console/number.h"

namespace trainrules::console {
namespace {

constexpr size_t kLongestPrefix = 80;

bool IsNumber(std::string_view text) { return !text.empty() && std::ranges::all_of(text, IsDigit); }

// Where the escape sequence that starts at `start` ends.
size_t EndOfEscape(std::string_view line, size_t start) {
  size_t i = start + 1;
  if (i < line.size() && line[i] == ']') {  // A title or link, up to BEL or the next escape.
    i = line.find_first_of("\a\x1B", i);
    return i == std::string_view::npos ? line.size() : i + (line[i] == '\a' ? 1 : 0);
  }
  const char last_inner = i < line.size() && line[i] == '[' ? '?' : '/';
  if (last_inner == '?') ++i;
  while (i < line.size() && line[i] >= ' ' && line[i] <= last_inner) ++i;
  return i + 1;
}

// pdsh's "node-a: ". A name without a digit or a dash cannot be told from a logger's.
bool IsHost(std::string_view word, std::string_view after) {
  const auto fits = [](char c) { return IsLower(c) || IsDigit(c) || c == '-' || c == '.'; };
  const auto starts = [&](std::string_view start) { return word.starts_with(start); };
  constexpr auto kNotHosts = std::to_array<std::string_view>(
      {"epoch", "step", "iter", "batch", "fold", "train", "val", "eval", "test", "stage"});
  const bool is_time_or_date =
      std::ranges::none_of(word, IsLower) && std::ranges::count(word, '.') != 3;
  after = Trim(after);
  return std::ranges::all_of(word, fits) && !is_time_or_date && !word.ends_with(".py") &&
         word.find_first_of("0123456789-") != std::string_view::npos &&
         std::ranges::none_of(kNotHosts, starts) && !TakeNumber(after);
}

// The worker that "[rank3]" and the like name, with `line` moved past it; or "".
std::string TakeBracketed(std::string_view& line) {
  const std::string_view start = line.substr(0, kLongestPrefix);
  const size_t close = start.find(line.starts_with('(') ? ')' : ']');
  if (close == std::string_view::npos) return "";
  const std::string_view inside = line.substr(1, close - 1);
  std::string_view after = line.substr(close + 1);
  const std::string_view digits = inside.substr(inside.find_last_not_of("0123456789") + 1);
  const std::string word = Lowercase(inside.substr(0, inside.size() - digits.size()));
  std::string worker;
  if (const size_t pid = inside.find(" pid="); pid != std::string_view::npos) {
    const std::string_view rest = inside.substr(pid + 5);
    worker = "pid_" + std::string(rest.substr(0, rest.find(',')));
  } else if (!digits.empty() && (after.starts_with("<stdout>") || after.starts_with("<stderr>"))) {
    after.remove_prefix(8);
    worker = RankName(digits);
  } else if (!digits.empty() && (word == "rank" || word == "rank " || word == "rank_" ||
                                 word == "rank:" || word == "rank: " || word == "default")) {
    worker = RankName(digits);
  } else {
    return "";
  }
  line = after.substr(after.starts_with(':') ? 1 : 0);
  return worker;
}

}  // namespace

std::string_view WithoutEscapes(std::string_view line, std::string& buffer) {
  if (line.find('\x1B') == std::string_view::npos && line.find('\b') == std::string_view::npos) {
    return line;
  }
  buffer.clear();
  for (size_t i = 0; i < line.size();) {
    if (line[i] == '\x1B') {
      i = EndOfEscape(line, i);
    } else if (line[i++] != '\b') {
      buffer += line[i - 1];
    }
  }
  return buffer;
}

std::string RankName(std::string_view number) {
  return "rank_" +
         std::string(number.substr(std::min(number.find_first_not_of('0'), number.size() - 1)));
}

Prefix TakePrefix(std::string_view& line) {
  Prefix prefix;
  const size_t colon = line.substr(0, kLongestPrefix).find(": ");
  if (colon != std::string_view::npos) {
    const std::string_view word = line.substr(0, colon);
    const std::string_view after = line.substr(colon + 2);
    if (IsNumber(Trim(word))) {
      prefix.number = Trim(word);
      line = after;
    } else if (IsHost(word, after)) {
      prefix.worker = word;
      line = after;
    }
  }
  // torchrun's prefix can stand before PyTorch's own, which has the global rank.
  std::string rank;
  while (line.starts_with('[') || line.starts_with('(')) {
    std::string inner = TakeBracketed(line);
    if (inner.empty()) break;
    rank = std::move(inner);
  }
  if (!rank.empty()) prefix.worker += prefix.worker.empty() ? rank : "/" + rank;
  return prefix;
}

}  // namespace trainrules::console
