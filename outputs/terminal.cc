#include "outputs/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "model/text.h"

namespace trainrules {
namespace {

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Terminal Terminal::Of(int descriptor) {
  Terminal terminal;
  terminal.is_interactive = ::isatty(descriptor) == 1 && Environment("TERM") != "dumb";
  terminal.has_colour = terminal.is_interactive && Environment("NO_COLOR").empty();
  if (winsize size{}; ::ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.width = std::clamp<size_t>(size.ws_col, 40, terminal.width);
  }
  return terminal;
}

std::string Terminal::Paint(Ink ink, std::string_view text) const {
  constexpr std::array<std::string_view, 6> kCodes = {"1", "2", "1;31", "1;33", "1;32", "1;34"};
  if (!has_colour || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<size_t>(ink)), text);
}

std::string Terminal::Wrap(std::string_view text, size_t indent) const {
  std::string wrapped;
  size_t column = indent;
  for (text = Trim(text); !text.empty();) {
    const size_t end = std::min(text.find_first_of(" \n"), text.size());
    const std::string word = Printable(text.substr(0, end));
    text = Trim(text.substr(end));
    if (column > indent) {
      const bool fits = column + 1 + CountCharacters(word) <= width;
      wrapped += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    wrapped += word;
    column += CountCharacters(word);
  }
  return wrapped;
}

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const auto byte = static_cast<uint8_t>(text[0]);
    const size_t length = Utf8SequenceLength(text);
    const bool is_control = byte < 0x20 || byte == 0x7F ||
                            (byte == 0xC2 && length == 2 && static_cast<uint8_t>(text[1]) < 0xA0);
    if (length == 0 || is_control) {
      printable += fmt::format("\\x{:02x}", byte);
      text.remove_prefix(1);
    } else {
      printable += text.substr(0, length);
      text.remove_prefix(length);
    }
  }
  return printable;
}

std::string Table(const std::vector<std::vector<std::string>>& rows, const Terminal& terminal) {
  std::vector<size_t> widths(rows.front().size());
  for (size_t column = 0; column < widths.size(); ++column) {
    const auto widen_for = [&](const std::vector<std::string>& row) {
      widths[column] = std::max(widths[column], CountCharacters(Printable(row[column])));
    };
    std::for_each(rows.begin() + 1, rows.end(), widen_for);
    // A column with nothing but its heading is left out.
    if (widths[column] > 0) widen_for(rows.front());
  }
  std::string table;
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string cell = Printable(row[column]);
      line.append("  ").append(cell).append(widths[column] - CountCharacters(cell), ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table += (&row == &rows.front() ? terminal.Paint(Ink::kDim, line) : line) + "\n";
  }
  return table;
}

}  // namespace trainrules
