#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/tracer.h"

namespace trainrules {

// A series of any length in bounded memory, for drawing. Neighbouring points share a bucket, which
// keeps the lowest, the highest and the first that is not finite. Spikes and the ends of stretches
// of NaN are kept apart from that, so that two in one bucket both survive.
class Sketch : public Trace {
 public:
  enum class Axis : uint8_t { kStep, kTime, kPosition };

  struct Mark {
    uint64_t position = 0;  // From 1, in the order of arrival. 0 stands for no point.
    double x = 0;
    double y = 0;
  };

  struct Detail {
    size_t buckets = 0;
    size_t events = 0;  // How many spikes, the largest first, and how many stretches of NaN.
  };

  explicit Sketch(Detail most) : most_(most) {}

  // Unknown values are passed over.
  void Add(const Sample& sample, double value) override;

  Axis axis() const { return axis_; }
  Detail most() const { return most_; }
  uint64_t count() const { return last_.position; }
  uint64_t non_finite_count() const { return non_finite_count_; }
  double mean() const;  // Of the finite points.

  // Real points, in the order of arrival, so x falls at a restart.
  std::vector<Mark> Points(Detail detail) const;
  size_t MostPoints(Detail detail) const;
  // Up to `parts` means of neighbouring points, without what a restart has undone.
  std::vector<Mark> Trend(size_t parts) const;

 private:
  struct Bucket {
    Mark low;
    Mark high;
    Mark non_finite;
    double x_sum = 0;
    double y_sum = 0;
    uint64_t finite_count = 0;
    bool rewinds = false;

    void Merge(const Bucket& later);
  };

  struct Spike {
    double size = 0;
    std::array<Mark, 3> marks;  // With both neighbours, so that it is drawn as narrow as it is.
  };

  double PlaceOf(const Sample& sample);
  void AddToBucket(const Mark& mark);
  void LookForSpike(const Mark& mark);
  std::vector<Bucket> Merged(size_t parts) const;

  Detail most_;
  Axis axis_ = Axis::kStep;
  Mark first_;
  Mark last_;
  uint64_t non_finite_count_ = 0;
  std::vector<Bucket> buckets_;
  uint64_t bucket_span_ = 1;
  std::vector<Mark> edges_;    // Both points wherever one is finite and the next is not, or back.
  std::vector<Spike> spikes_;  // A heap with the smallest on top.
  std::optional<Spike> open_spike_;
  double level_ = 0;
  double deviation_ = 0;
  uint32_t spikes_in_a_row_ = 0;
};

}  // namespace trainrules
