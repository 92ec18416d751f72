#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "net/http.h"

namespace trainrules::prometheus {

// What a config's `prometheus` source asks for.
struct RangeQuery {
  struct Expression {
    std::string name;  // If empty, each series keeps its metric's name.
    std::string text;
  };
  struct Time {
    double seconds = 0;  // Unix seconds, or with `is_from_now` negative.
    bool is_from_now = false;
  };

  std::string server_name;  // Safe to show.
  std::string identity;     // Equal for sources that were written alike.
  // The server's url, headers and certificates. It is asked anew for each request, so that a token
  // can be rotated. Throws RemoteError.
  std::function<HttpCall()> server;
  std::vector<Expression> expressions;
  std::optional<Time> start;
  std::optional<Time> end;
  double every_seconds = 15;
};

}  // namespace trainrules::prometheus
