#pragma once

#include <string>
#include <string_view>

namespace trainrules::console {

// `line` without colour codes, other escape sequences and backspaces. It may point into `buffer`.
std::string_view WithoutEscapes(std::string_view line, std::string& buffer);

// What a launcher puts before each line of a process.
struct Prefix {
  std::string worker;
  // The 3 of "3: ", which is a rank under `srun --label` and a step in some scripts.
  std::string_view number;
};

// Removes "node-a: ", "[rank3]:", "[default3]:", "[1,3]<stdout>:", "(Worker pid=71) " and "3: ".
Prefix TakePrefix(std::string_view& line);

std::string RankName(std::string_view number);

}  // namespace trainrules::console
