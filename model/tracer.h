#pragma once

#include <string_view>

#include "model/sample.h"

namespace trainrules {

// Takes the values that a rule shows for one series.
class Trace {
 public:
  virtual ~Trace() = default;
  virtual void Add(const Sample& sample, double value) = 0;
};

// Follows what the rules of one run show, for charts.
class Tracer {
 public:
  virtual ~Tracer() = default;
  // Null if those values are not wanted. It is asked at a series' first point, and if that gave
  // null, again with `has_fired` each time that the series begins to offend.
  virtual Trace* Open(std::string_view rule, std::string_view shown, const Series& series,
                      bool has_fired) = 0;
};

}  // namespace trainrules
