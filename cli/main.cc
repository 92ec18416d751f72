#include <unistd.h>

#include <iostream>
#include <string>
#include <vector>

#include "cli/app.h"

int main(int argc, char** argv) {
  using trainrules::Terminal;
  std::ios::sync_with_stdio(false);
  trainrules::Console console{std::cout, std::cerr, Terminal::Of(STDOUT_FILENO),
                              Terminal::Of(STDERR_FILENO)};
  return trainrules::RunApp(std::vector<std::string>(argv + 1, argv + argc), console);
}
