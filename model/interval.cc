#include "model/interval.h"

#include <algorithm>

namespace trainrules {

void UnionLength::Add(Period period) {
  if (period.end <= reached_) return;
  length_ += period.end - std::max(period.start, reached_);
  reached_ = period.end;
}

TimeSet::TimeSet(std::vector<Period> periods) : periods_(std::move(periods)) {
  std::ranges::sort(periods_, {}, &Period::start);
  size_t kept = 0;
  for (const Period period : periods_) {
    if (kept > 0 && period.start <= periods_[kept - 1].end) {
      periods_[kept - 1].end = std::max(periods_[kept - 1].end, period.end);
    } else {
      periods_[kept++] = period;
    }
  }
  periods_.resize(kept);
  earlier_.reserve(kept);
  Nanos total = 0;
  for (const Period& period : periods_) {
    earlier_.push_back(total);
    total += period.length();
  }
}

Nanos TimeSet::Before(Nanos time) const {
  const auto later = std::ranges::lower_bound(periods_, time, {}, &Period::start);
  if (later == periods_.begin()) return 0;
  const auto last = static_cast<size_t>(later - periods_.begin()) - 1;
  return earlier_[last] + (std::min(time, periods_[last].end) - periods_[last].start);
}

Nanos TimeSet::Within(Period period) const { return Before(period.end) - Before(period.start); }

TimeSet TimeSet::Without(const TimeSet& other) const {
  std::vector<Period> rest;
  for (Period period : periods_) {
    auto hole = std::ranges::upper_bound(other.periods_, period.start, {}, &Period::end);
    for (; hole != other.periods_.end() && hole->start < period.end; ++hole) {
      if (hole->start > period.start) rest.push_back({period.start, hole->start});
      period.start = hole->end;
    }
    if (period.length() > 0) rest.push_back(period);
  }
  return TimeSet(std::move(rest));
}

}  // namespace trainrules
