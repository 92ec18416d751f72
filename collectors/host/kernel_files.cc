#include "collectors/host/kernel_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "model/text.h"

namespace trainrules::kernel {

std::string Read(const std::filesystem::path& path) {
  constexpr size_t kMostBytes = 4 << 20;
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return "";
  std::string text;
  std::array<char, 4096> block{};
  while (text.size() < kMostBytes) {
    const ssize_t count = ::read(file, block.data(), block.size());
    if (count <= 0) break;
    text.append(block.data(), count);
  }
  ::close(file);
  return text;
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    parts.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

std::optional<double> Number(std::string_view text) {
  text = Trim(text);
  double number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return {};
  return number;
}

std::optional<double> Field(std::string_view text, std::string_view key) {
  for (const std::string_view line : Split(text, "\n")) {
    const size_t end = line.find_first_of(": ");
    if (end == key.size() && line.starts_with(key)) return Number(line.substr(end + 1));
  }
  return std::nullopt;
}

}  // namespace trainrules::kernel
