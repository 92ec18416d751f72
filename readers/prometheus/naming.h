#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/series.h"
#include "readers/prometheus/range_api.h"

namespace trainrules::prometheus {

struct NamedPoint {
  double time = 0;
  const SeriesKey* key = nullptr;
  double value = 0;
};

// Gives a server's series the names, workers and devices that rules know. DCGM's are named as in
// dcgm-exporter's own text.
class Naming {
 public:
  // `fallback` names a series whose expression has dropped the metric's name.
  void AddPoints(const RangeResult::Series& series, const std::string& name,
                 const std::string& fallback, std::vector<NamedPoint>& points);
  size_t size() const { return keys_.size(); }

 private:
  const SeriesKey* Keep(SeriesKey key) { return &*keys_.insert(std::move(key)).first; }

  std::set<SeriesKey> keys_;
};

}  // namespace trainrules::prometheus
