#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "cli/app.h"

int main(int argc, char** argv) {
  using trainrules::Terminal;
  std::ios::sync_with_stdio(false);
  trainrules::Console console{std::cout, std::cerr, Terminal::Of(STDOUT_FILENO),
                              Terminal::Of(STDERR_FILENO)};
  const int code = trainrules::RunApp(std::vector<std::string>(argv + 1, argv + argc), console);
  std::cout.flush();
  // Threads that wait for a server or a disk cannot be joined, and would meet destroyed statics.
  std::_Exit(code);
}
