#include "readers/tfdbg/tensor_summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "readers/tfevents/tensor_message.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfdbg {
namespace {

using tfevents::TensorMessage;

constexpr uint64_t kNoTensor = 1;
constexpr uint64_t kCurtHealth = 2;
constexpr uint64_t kConciseHealth = 3;
constexpr uint64_t kFullHealth = 4;
constexpr uint64_t kShape = 5;
constexpr uint64_t kFullTensor = 7;

// Every summary is a list of whole numbers, the first of which is the tensor's id.
std::vector<double> Numbers(const TensorMessage& message, uint64_t count) {
  if (message.count() != count) {
    throw tfevents::MalformedRecord(
        fmt::format("a tensor's summary has {} numbers, not {}", message.count(), count));
  }
  std::vector<double> numbers = message.Values(count);
  if (!std::ranges::all_of(numbers, [](double number) { return std::abs(number) < 0x1p62; })) {
    throw tfevents::MalformedRecord("a tensor's summary is not made of counts");
  }
  return numbers;
}

DType DTypeOf(double code) {
  return code > 0 ? tfevents::DTypeOfCode(static_cast<uint64_t>(code)) : DType::kNone;
}

// The size, and the counts of -Inf, +Inf and NaN.
void ReadCounts(std::span<const double> counts, Tensor& tensor) {
  tensor[Statistic::kCount] = counts[0];
  tensor[Statistic::kInfCount] = counts[1] + counts[2];
  tensor[Statistic::kNanCount] = counts[3];
}

// The id, dtype, rank and size, and the last six dimensions.
void ReadShape(std::span<const double> numbers, Tensor& tensor) {
  tensor.dtype = DTypeOf(numbers[1]);
  tensor[Statistic::kCount] = numbers[3];
  if (numbers[2] < 0 || numbers[2] > 6) return;
  tensor.shape.emplace();
  for (const double size : numbers.subspan(4, static_cast<size_t>(numbers[2]))) {
    tensor.shape->push_back(static_cast<int64_t>(size));
  }
}

void ReadElements(const TensorMessage& message, Sample& sample, Tensor& tensor) {
  tensor.dtype = message.dtype();
  tensor.shape = message.shape();
  tensor[Statistic::kCount] = static_cast<double>(message.count());
  if (message.count() == 1) {
    sample.value = message.OnlyValue();
    Moments::OfRepeated(sample.value, 1).StoreIn(tensor);
  } else if (sample.series->needs_statistics) {
    message.Reduce().StoreIn(tensor);
  }
  if (sample.series->needs_elements.Any()) message.Keep(sample.series->needs_elements, tensor);
}

}  // namespace

std::string WhyCannotTell(uint64_t mode) {
  if ((mode >= kCurtHealth && mode <= kFullHealth) || mode == kFullTensor) return "";
  std::string cause = fmt::format("tensor debug mode {} is not known", mode);
  if (mode == kNoTensor) cause = "the mode NO_TENSOR stores no values";
  if (mode == kShape) cause = "the mode SHAPE stores no values";
  return "cannot tell whether tensors are finite, as " + cause +
         "; pass tensor_debug_mode=\"FULL_HEALTH\" to enable_dump_debug_info";
}

void ReadSummary(uint64_t mode, std::string_view proto, tfevents::LargeRecord* large,
                 Sample& sample, Tensor& tensor) {
  const TensorMessage message(proto, large);
  // Eager outputs of a type that the mode does not cover have an empty message.
  if (Describe(message.dtype()).size == 0) return;
  switch (mode) {
    case kCurtHealth:
      tensor[Statistic::kFinite] = Numbers(message, 2)[1] == 0 ? 1 : 0;
      break;
    case kConciseHealth: {
      const std::vector<double> numbers = Numbers(message, 5);
      ReadCounts(std::span(numbers).subspan(1), tensor);
      break;
    }
    case kFullHealth: {  // Id, device, dtype, rank, the four counts, negative, zero, positive.
      const std::vector<double> numbers = Numbers(message, 11);
      tensor.dtype = DTypeOf(numbers[2]);
      ReadCounts(std::span(numbers).subspan(4), tensor);
      tensor[Statistic::kZeroCount] = numbers[9];
      break;
    }
    case kShape:
      ReadShape(Numbers(message, 10), tensor);
      break;
    case kFullTensor:
      ReadElements(message, sample, tensor);
      break;
    default:
      return;
  }
  tensor.Derive();
}

}  // namespace trainrules::tfdbg
