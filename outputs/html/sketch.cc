#include "outputs/html/sketch.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace trainrules {
namespace {

constexpr size_t kEdgesOfAStretch = 4;

}  // namespace

void Sketch::Bucket::Merge(const Bucket& later) {
  if (later.finite_count > 0) {
    if (finite_count == 0 || later.low.y < low.y) low = later.low;
    if (finite_count == 0 || later.high.y >= high.y) high = later.high;
  }
  if (non_finite.position == 0) non_finite = later.non_finite;
  x_sum += later.x_sum;
  y_sum += later.y_sum;
  finite_count += later.finite_count;
  rewinds = rewinds || later.rewinds;
}

double Sketch::PlaceOf(const Sample& sample) {
  if (count() == 0 && sample.step == kNoStep) {
    axis_ = IsFinite(sample.time) ? Axis::kTime : Axis::kPosition;
  }
  if (axis_ == Axis::kPosition) return static_cast<double>(count());
  if (axis_ == Axis::kTime) return IsFinite(sample.time) ? sample.time : last_.x;
  return sample.step == kNoStep ? last_.x : static_cast<double>(sample.step);
}

void Sketch::Add(const Sample& sample, double value) {
  if (!IsKnown(value)) return;
  const Mark mark{count() + 1, PlaceOf(sample), value};
  if (count() == 0) first_ = last_ = mark;
  if (!IsFinite(value)) ++non_finite_count_;
  if (IsFinite(value) != IsFinite(last_.y) && edges_.size() < kEdgesOfAStretch * most_.events) {
    edges_.insert(edges_.end(), {last_, mark});
  }
  AddToBucket(mark);
  LookForSpike(mark);
  last_ = mark;
}

void Sketch::AddToBucket(const Mark& mark) {
  if (mark.position > bucket_span_ * buckets_.size()) {
    if (buckets_.size() >= most_.buckets) {
      buckets_ = Merged((buckets_.size() + 1) / 2);
      bucket_span_ *= 2;
    }
    buckets_.emplace_back();
  }
  Bucket one = IsFinite(mark.y) ? Bucket{mark, mark, {}, mark.x, mark.y, 1} : Bucket{{}, {}, mark};
  one.rewinds = mark.x < last_.x;
  buckets_.back().Merge(one);
}

void Sketch::LookForSpike(const Mark& mark) {
  // Six mean deviations are nearly five sigma, so plain noise hardly ever counts.
  constexpr double kDeviations = 6;
  constexpr uint64_t kMemory = 32;
  constexpr uint32_t kLongestSpike = 8;

  if (open_spike_) {
    open_spike_->marks.back() = mark;
    spikes_.push_back(*open_spike_);
    open_spike_.reset();
    std::ranges::push_heap(spikes_, std::greater<>(), &Spike::size);
    if (spikes_.size() > most_.events) {
      std::ranges::pop_heap(spikes_, std::greater<>(), &Spike::size);
      spikes_.pop_back();
    }
  }
  if (!IsFinite(mark.y)) return;
  const uint64_t seen = mark.position - non_finite_count_;
  const double distance = std::abs(mark.y - level_);
  if (seen > kMemory && distance > kDeviations * deviation_) {
    if (++spikes_in_a_row_ <= kLongestSpike) {
      open_spike_ = Spike{deviation_ > 0 ? distance / deviation_ : kInfinity, {last_, mark, mark}};
      return;
    }
    level_ = last_.y;  // It was a change of level.
  }
  spikes_in_a_row_ = 0;
  if (seen == 1 || !IsFinite(level_) || !IsFinite(deviation_)) {
    level_ = mark.y;
    deviation_ = 0;
  }
  const auto weight = 1 / static_cast<double>(std::min(seen, kMemory));
  deviation_ += weight * (std::abs(mark.y - level_) - deviation_);
  level_ += weight * (mark.y - level_);
}

std::vector<Sketch::Bucket> Sketch::Merged(size_t parts) const {
  const size_t each = std::max<size_t>(1, (buckets_.size() + parts - 1) / parts);
  std::vector<Bucket> merged((buckets_.size() + each - 1) / each);
  for (size_t i = 0; i < buckets_.size(); ++i) merged[i / each].Merge(buckets_[i]);
  return merged;
}

double Sketch::mean() const {
  if (count() == non_finite_count_) return kUnknown;
  const Bucket all = Merged(1).front();
  return FromData(all.y_sum / static_cast<double>(all.finite_count));
}

std::vector<Sketch::Mark> Sketch::Points(Detail detail) const {
  std::vector<Mark> points = edges_;
  points.resize(std::min(points.size(), kEdgesOfAStretch * detail.events));
  points.insert(points.end(), {first_, last_});
  for (const Bucket& bucket : Merged(detail.buckets)) {
    points.insert(points.end(), {bucket.low, bucket.high, bucket.non_finite});
  }
  std::vector<Spike> spikes = spikes_;
  if (open_spike_) spikes.push_back(*open_spike_);
  std::ranges::sort(spikes, std::greater<>(), &Spike::size);
  spikes.resize(std::min(spikes.size(), detail.events));
  for (const Spike& spike : spikes) {
    points.insert(points.end(), spike.marks.begin(), spike.marks.end());
  }

  std::erase_if(points, [](const Mark& mark) { return mark.position == 0; });
  std::ranges::sort(points, {}, &Mark::position);
  points.erase(std::ranges::unique(points, {}, &Mark::position).begin(), points.end());
  return points;
}

size_t Sketch::MostPoints(Detail detail) const {
  const size_t buckets = std::min(buckets_.size(), detail.buckets);
  const size_t most = 2 + 2 * buckets + std::min<uint64_t>(buckets, non_finite_count_) +
                      std::min(edges_.size(), kEdgesOfAStretch * detail.events) +
                      3 * std::min(spikes_.size() + 1, detail.events);
  return std::min<uint64_t>(most, count());
}

std::vector<Sketch::Mark> Sketch::Trend(size_t parts) const {
  std::vector<Mark> trend;
  for (const Bucket& bucket : Merged(parts)) {
    if (bucket.finite_count == 0 || bucket.rewinds) continue;
    const auto count = static_cast<double>(bucket.finite_count);
    const Mark mean{bucket.low.position, bucket.x_sum / count, FromData(bucket.y_sum / count)};
    while (!trend.empty() && trend.back().x >= mean.x) trend.pop_back();
    trend.push_back(mean);
  }
  return trend;
}

}  // namespace trainrules
