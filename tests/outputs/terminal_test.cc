#include "outputs/terminal.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "outputs/progress_bar.h"
#include "outputs/sparkline.h"

namespace trainrules {
namespace {

std::string Line(const std::vector<double>& values) {
  std::vector<Point> points;
  points.reserve(values.size());
  for (const double value : values) points.push_back({.value = value});
  return Sparkline(points);
}

TEST(Sparkline, ScalesToItsValuesAndMarksWhatIsNoNumber) {
  EXPECT_EQ(Line({-7, 0, kNan, kUnknown, kInfinity}), "▁█×·×");
  EXPECT_EQ(Line({1, 1e3, 1e7}), "▁▄█");
  EXPECT_EQ(Line({-1.7e308, 1.7e308}), "▁█");
  EXPECT_EQ(Line({5, 5}), "▁▁");
}

TEST(Terminal, HasColourOnlyOnATerminalAndWithoutNoColor) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  const int file = open("/dev/null", O_WRONLY);
  ASSERT_GE(terminal, 0);
  setenv("TERM", "xterm", 1);
  unsetenv("NO_COLOR");
  EXPECT_EQ(Terminal::Of(terminal).Paint(Ink::kBold, "x"), "\x1b[1mx\x1b[0m");
  EXPECT_EQ(Terminal::Of(file).Paint(Ink::kBold, "x"), "x");
  setenv("NO_COLOR", "1", 1);
  EXPECT_EQ(Terminal::Of(terminal).Paint(Ink::kBold, "x"), "x");
  close(terminal);
  close(file);
}

TEST(Terminal, WrapsByCharactersAndEscapesControls) {
  EXPECT_EQ(Terminal({.width = 9}).Wrap("éé éééé é\x07", 2), "éé éééé\n  é\\x07");
  EXPECT_EQ(Printable("损\xC2\x9B\xED\xA0\x80"), "损\\xc2\\x9b\\xed\\xa0\\x80");
}

TEST(ProgressBar, IsDrawnAndErasedOnlyOnATerminal) {
  for (const bool interactive : {false, true}) {
    std::ostringstream stream;
    ProgressBar(stream, {.is_interactive = interactive}, 8'000'000, {}).Advance(2'000'000);
    EXPECT_EQ(stream.str().ends_with("25% of 8 MB\r\x1b[K"), interactive);
    EXPECT_EQ(stream.str().empty(), !interactive);
  }
}

}  // namespace
}  // namespace trainrules
