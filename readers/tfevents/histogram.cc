#include "readers/tfevents/histogram.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "readers/tfevents/fields.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfevents {
namespace {

using enum Statistic;

void AppendDoubles(protozero::pbf_reader& message, std::vector<double>& list) {
  if (message.wire_type() == protozero::pbf_wire_type::fixed64) {
    list.push_back(FromData(message.get_double()));
    return;
  }
  for (const double value : message.get_packed_double()) list.push_back(FromData(value));
}

// A histogram counts no NaN or Inf, but either shows in its edges and sums. Returns whether the
// tensor was finite.
bool JudgeFiniteness(std::span<const double> evidence, Tensor& tensor) {
  const bool finite = std::ranges::all_of(evidence, IsFinite);
  // Sums and inner edges of a tensor with Inf can be NaN too, so then NaN proves nothing.
  const bool has_inf = std::ranges::any_of(evidence, [](double x) { return std::isinf(x); });
  tensor[kFinite] = finite ? 1 : 0;
  if (!finite && !has_inf) tensor[kHasNan] = 1;
  return finite;
}

}  // namespace

std::shared_ptr<Tensor> DecodeHistogram(std::string_view message) {
  std::array<double, histogram::kSumOfSquares + 1> fields{};  // By field number.
  std::vector<double> right_edges;
  std::vector<double> counts;
  for (auto reader = Message(message); reader.next();) {
    const uint32_t key = reader.tag_and_type();
    if (reader.tag() < fields.size() && key == Fixed64(reader.tag())) {
      double& field = fields[reader.tag()];
      field = FromData(reader.get_double());
    } else if (key == Bytes(histogram::kRightEdges) || key == Fixed64(histogram::kRightEdges)) {
      AppendDoubles(reader, right_edges);
    } else if (key == Bytes(histogram::kCounts) || key == Fixed64(histogram::kCounts)) {
      AppendDoubles(reader, counts);
    } else {
      reader.skip();
    }
  }
  const double min = fields[histogram::kMin];
  const double max = fields[histogram::kMax];
  const double count = fields[histogram::kCount];
  const double sum = fields[histogram::kSum];
  const double squares = fields[histogram::kSumOfSquares];

  auto result = std::make_shared<Tensor>();
  Tensor& tensor = *result;
  tensor[kCount] = count;
  if (count > 0 && JudgeFiniteness(std::array{min, max}, tensor) && std::isnan(sum)) {
    // Writers that track the extremes by comparison pass over NaN.
    JudgeFiniteness(std::array{sum}, tensor);
  }
  if (tensor[kFinite] == 1) {
    tensor[kMin] = min;
    tensor[kMax] = max;
    // Writers that leave the sums out must not make a tensor look like zero.
    if (IsFinite(sum) && IsFinite(squares) && (squares > 0 || (min == 0 && max == 0))) {
      const double mean = sum / count;
      tensor[kMean] = mean;
      tensor[kStd] = min == max ? 0 : std::sqrt(std::max(0.0, squares / count - mean * mean));
      tensor[kL2] = std::sqrt(squares);
    }
    for (size_t i = 0; i < std::min(right_edges.size(), counts.size()); ++i) {
      if (!(counts[i] > 0)) continue;
      const double left = i == 0 ? min : std::max(min, right_edges[i - 1]);
      tensor.buckets.push_back({std::min(left, max), std::min(max, right_edges[i]), counts[i]});
    }
  }
  tensor.Derive();
  return result;
}

std::shared_ptr<Tensor> DecodeHistogramRows(const TensorMessage& rows) {
  constexpr uint64_t kMostBuckets = 1 << 20;
  if (rows.count() % 3 != 0) throw MalformedRecord("a histogram does not have three columns");
  const std::vector<double> cells = rows.Values(3 * kMostBuckets);

  auto result = std::make_shared<Tensor>();
  Tensor& tensor = *result;
  const bool finite = JudgeFiniteness(cells, tensor);
  double count = 0;
  for (size_t i = 0; i < cells.size(); i += 3) {
    count += cells[i + 2];
    if (finite && cells[i + 2] > 0)
      tensor.buckets.push_back({cells[i], cells[i + 1], cells[i + 2]});
  }
  // With NaN in the tensor, TensorFlow counts nothing.
  if (finite || count > 0) tensor[kCount] = FromData(count);
  if (finite && count > 0) {
    tensor[kMin] = cells.front();
    tensor[kMax] = cells[cells.size() - 2];
  }
  tensor.Derive();
  return result;
}

}  // namespace trainrules::tfevents
