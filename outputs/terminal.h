#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace trainrules {

enum class Ink { kBold, kDim, kRed, kYellow, kGreen, kBlue };

// Where text for people goes.
struct Terminal {
  bool is_interactive = false;
  bool has_colour = false;
  size_t width = 100;

  // Colour only on a terminal, and never if NO_COLOR is set.
  static Terminal Of(int descriptor);

  std::string Paint(Ink ink, std::string_view text) const;
  // Breaks text at spaces. The first line follows `indent` characters, and the others get as many.
  std::string Wrap(std::string_view text, size_t indent) const;
};

// Text from files and configs, with control characters and stray bytes written as escapes, so that
// it can neither drive a terminal nor start a line of its own.
std::string Printable(std::string_view text);

// Aligned columns, indented by two spaces. The first row is the heading. Empty columns are left
// out.
std::string Table(const std::vector<std::vector<std::string>>& rows, const Terminal& terminal);

}  // namespace trainrules
