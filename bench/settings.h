#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>

namespace trainrules::bench {

// What the command line says.
struct Settings {
  std::string binary;
  double scale = 1;      // Of each input's size. The targets are meant for 1.
  bool tenfold = false;  // Also measure at ten times that size.
  bool with_peers = true;

  int64_t Scaled(int64_t count) const {
    return std::max<int64_t>(1, std::llround(scale * static_cast<double>(count)));
  }
};

}  // namespace trainrules::bench
