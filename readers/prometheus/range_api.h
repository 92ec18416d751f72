#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "net/http.h"

// Prometheus's /api/v1/query_range. Times are Unix milliseconds.
namespace trainrules::prometheus {

struct Grid {
  int64_t first = 0;
  int64_t last = 0;
  int64_t step = 0;
};

struct RangeResult {
  struct Series {
    std::map<std::string, std::string> labels;
    std::vector<std::pair<double, double>> points;  // Unix seconds, and the value.
  };

  std::vector<Series> series;
  std::vector<std::string> warnings;
};

// One attempt. `server` has the url below which /api/v1 lies. Throws RemoteError.
RangeResult QueryRange(HttpCall server, const std::string& expression, const Grid& grid);

}  // namespace trainrules::prometheus
