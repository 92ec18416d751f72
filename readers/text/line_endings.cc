#include "readers/text/line_endings.h"

#include "model/text.h"

namespace trainrules {

std::vector<std::string_view> FilledLines(std::string_view text) {
  std::vector<std::string_view> lines;
  LineEndings endings(text, Encoding::kUtf8);
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(endings.Next(start), text.size());
    const std::string_view line = Trim(text.substr(start, end - start));
    if (!line.empty()) lines.push_back(line);
    start = end + 1;
  }
  return lines;
}

}  // namespace trainrules
