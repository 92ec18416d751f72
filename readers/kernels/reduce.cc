// Elements are taken in blocks that fit the first-level cache, so memory is passed over once.
// Narrow types are widened to float32 or float64 there. All sums are in float64, of differences
// from the block's first element, which keeps the variance of values far from zero exact.

#include "readers/kernels/reduce.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

// Highway compiles this file once for each instruction set by including it again.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "readers/kernels/reduce.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "readers/kernels/widen-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace trainrules::HWY_NAMESPACE {
namespace {

// Fixed, so that results do not depend on how the bytes arrived.
constexpr size_t kBlock = 4096;
constexpr size_t kSlack = 256;  // Whole vectors may be stored past a block's last element.

template <typename T>
using Block = std::array<T, kBlock + kSlack>;

struct Sums {
  double shift = 0;
  double deviations = 0;
  double squares = 0;
  double magnitudes = 0;
  double min = 0;
  double max = 0;
  size_t zeros = 0;
};

// Takes every element for finite. If one is not, `squares` is not finite either.
template <typename T>
Sums SumBlock(const T* HWY_RESTRICT data, size_t count) {
  const hn::ScalableTag<T> full;
  const hn::ScalableTag<double> wide;
  const size_t lanes = hn::Lanes(wide);
  const size_t stride = 2 * lanes;
  const auto load_wide = [&](const T* from) HWY_ATTR {
    if constexpr (std::is_same_v<T, double>) {
      return hn::LoadU(wide, from);
    } else {
      return hn::PromoteTo(wide, hn::LoadU(hn::Rebind<T, decltype(wide)>(), from));
    }
  };

  const T first = LoadElement<T>(data, 0);
  const auto shift = hn::Set(wide, static_cast<double>(first));
  auto low = hn::Set(full, first);
  auto high = low;
  // Two sets of sums hide the latency of the additions.
  auto deviations0 = hn::Zero(wide);
  auto deviations1 = deviations0;
  auto squares0 = deviations0;
  auto squares1 = deviations0;
  auto magnitudes0 = deviations0;
  auto magnitudes1 = deviations0;
  size_t zeros = 0;
  size_t i = 0;
  for (; i + stride <= count; i += stride) {
    for (size_t part = 0; part < stride; part += hn::Lanes(full)) {
      const auto values = hn::LoadU(full, data + i + part);
      low = hn::Min(low, values);
      high = hn::Max(high, values);
      zeros += hn::CountTrue(full, hn::Eq(values, hn::Zero(full)));
    }
    const auto values0 = load_wide(data + i);
    const auto values1 = load_wide(data + i + lanes);
    const auto shifted0 = hn::Sub(values0, shift);
    const auto shifted1 = hn::Sub(values1, shift);
    deviations0 = hn::Add(deviations0, shifted0);
    deviations1 = hn::Add(deviations1, shifted1);
    squares0 = hn::MulAdd(shifted0, shifted0, squares0);
    squares1 = hn::MulAdd(shifted1, shifted1, squares1);
    magnitudes0 = hn::Add(magnitudes0, hn::Abs(values0));
    magnitudes1 = hn::Add(magnitudes1, hn::Abs(values1));
  }

  Sums sums{static_cast<double>(first),
            hn::GetLane(hn::SumOfLanes(wide, hn::Add(deviations0, deviations1))),
            hn::GetLane(hn::SumOfLanes(wide, hn::Add(squares0, squares1))),
            hn::GetLane(hn::SumOfLanes(wide, hn::Add(magnitudes0, magnitudes1))),
            static_cast<double>(hn::GetLane(hn::MinOfLanes(full, low))),
            static_cast<double>(hn::GetLane(hn::MaxOfLanes(full, high))),
            zeros};
  for (; i < count; ++i) {
    const auto value = static_cast<double>(LoadElement<T>(data, i));
    sums.deviations += value - sums.shift;
    sums.squares += (value - sums.shift) * (value - sums.shift);
    sums.magnitudes += std::abs(value);
    sums.min = std::min(sums.min, value);
    sums.max = std::max(sums.max, value);
    sums.zeros += value == 0 ? 1 : 0;
  }
  return sums;
}

// `sums` are of the elements divided by 2^exponent.
Moments ToMoments(const Sums& sums, size_t count, int exponent = 0) {
  const auto n = static_cast<long double>(count);
  const long double scale = exponent == 0 ? 1.0L : std::ldexp(1.0L, exponent);
  const long double mean_deviation = sums.deviations / n;
  Moments moments;
  moments.finite_count = count;
  moments.zero_count = sums.zeros;
  moments.min = sums.min;
  moments.max = sums.max;
  moments.mean = (sums.shift + mean_deviation) * scale;
  moments.squared_deviations =
      std::max(0.0L, sums.squares - mean_deviation * sums.deviations) * scale * scale;
  moments.abs_sum = sums.magnitudes * scale;
  return moments;
}

// Only float64 can be so large or small that its squares leave float64's range.
bool SquaresFit(const Sums& sums) {
  const double largest = std::max(std::abs(sums.min), std::abs(sums.max));
  return largest == 0 || (largest > 1e-120 && largest < 1e120);
}

// Copies the finite elements to `kept`, counts the others, and returns how many it kept.
template <typename T>
size_t KeepFinite(const T* data, size_t count, T* kept, Moments& others) {
  const hn::ScalableTag<T> full;
  const auto infinity = hn::Set(full, static_cast<T>(kInfinity));
  size_t kept_count = 0;
  size_t i = 0;
  for (; i + hn::Lanes(full) <= count; i += hn::Lanes(full)) {
    const auto values = hn::LoadU(full, data + i);
    others.inf_count += hn::CountTrue(full, hn::Eq(hn::Abs(values), infinity));
    kept_count +=
        hn::CompressStore(values, hn::Lt(hn::Abs(values), infinity), full, kept + kept_count);
  }
  for (; i < count; ++i) {
    const T value = LoadElement<T>(data, i);
    if (std::isfinite(value)) kept[kept_count++] = value;
    if (std::isinf(value)) ++others.inf_count;
  }
  others.nan_count = count - kept_count - others.inf_count;
  return kept_count;
}

// For a block with NaN, Inf, or values whose squares do not fit.
template <typename T>
HWY_NOINLINE Moments ReduceAwkwardBlock(const T* data, size_t count) {
  Block<T> kept;
  Moments moments;
  const size_t kept_count = KeepFinite(data, count, kept.data(), moments);
  if (kept_count == 0) return moments;

  Sums sums = SumBlock(kept.data(), kept_count);
  int exponent = 0;
  if (!SquaresFit(sums)) {
    exponent = std::ilogb(std::max(std::abs(sums.min), std::abs(sums.max)));
    for (size_t i = 0; i < kept_count; ++i) kept[i] = std::ldexp(kept[i], -exponent);
    const Sums scaled = SumBlock(kept.data(), kept_count);
    sums = {scaled.shift, scaled.deviations, scaled.squares, scaled.magnitudes,
            sums.min,     sums.max,          sums.zeros};
  }
  moments.Merge(ToMoments(sums, kept_count, exponent));
  return moments;
}

template <typename T>
Moments ReduceBlock(const T* data, size_t count) {
  const Sums sums = SumBlock(data, count);
  if (std::isfinite(sums.squares) && SquaresFit(sums)) return ToMoments(sums, count);
  return ReduceAwkwardBlock(data, count);
}

template <typename T>
Moments ReduceInPlace(const char* bytes, size_t count) {
  Moments moments;
  for (size_t done = 0; done < count; done += kBlock) {
    const auto* data = reinterpret_cast<const T*>(bytes + done * sizeof(T));
    moments.Merge(ReduceBlock(data, std::min(kBlock, count - done)));
  }
  return moments;
}

template <typename Format>
Moments ReduceWidened(const char* bytes, size_t count) {
  using Stored = typename Format::Stored;
  HWY_ALIGN Block<typename Format::Wide> widened;
  Moments moments;
  for (size_t done = 0; done < count; done += kBlock) {
    const size_t length = std::min(kBlock, count - done);
    Widen<Format>(reinterpret_cast<const Stored*>(bytes + done * sizeof(Stored)), length,
                  widened.data());
    moments.Merge(ReduceBlock(widened.data(), length));
  }
  return moments;
}

}  // namespace

Moments ReduceElements(DType dtype, const char* bytes, size_t count) {
  switch (dtype) {
    case DType::kFloat64:
      return ReduceInPlace<double>(bytes, count);
    case DType::kFloat32:
      return ReduceInPlace<float>(bytes, count);
    case DType::kFloat16:
      return ReduceWidened<MiniFloat<uint16_t, 10, 15, Specials::kIeee>>(bytes, count);
    case DType::kBfloat16:
      return ReduceWidened<Bfloat16>(bytes, count);
    case DType::kFloat8E5m2:
      return ReduceWidened<MiniFloat<uint8_t, 2, 15, Specials::kIeee>>(bytes, count);
    case DType::kFloat8E4m3fn:
      return ReduceWidened<MiniFloat<uint8_t, 3, 7, Specials::kAllOnesIsNan>>(bytes, count);
    case DType::kFloat8E5m2fnuz:
      return ReduceWidened<MiniFloat<uint8_t, 2, 16, Specials::kMinusZeroIsNan>>(bytes, count);
    case DType::kFloat8E4m3fnuz:
      return ReduceWidened<MiniFloat<uint8_t, 3, 8, Specials::kMinusZeroIsNan>>(bytes, count);
    case DType::kInt64:
      return ReduceWidened<WideInteger<int64_t>>(bytes, count);
    case DType::kInt32:
      return ReduceWidened<WideInteger<int32_t>>(bytes, count);
    case DType::kUint64:
      return ReduceWidened<WideInteger<uint64_t>>(bytes, count);
    case DType::kUint32:
      return ReduceWidened<WideInteger<uint32_t>>(bytes, count);
    case DType::kInt16:
      return ReduceWidened<NarrowInteger<int16_t>>(bytes, count);
    case DType::kInt8:
      return ReduceWidened<NarrowInteger<int8_t>>(bytes, count);
    case DType::kUint16:
      return ReduceWidened<NarrowInteger<uint16_t>>(bytes, count);
    case DType::kUint8:
    case DType::kBool:
      return ReduceWidened<NarrowInteger<uint8_t>>(bytes, count);
    case DType::kNone:
    case DType::kString:
      break;
  }
  return {};
}

}  // namespace trainrules::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trainrules {

HWY_EXPORT(ReduceElements);

Moments Reduce(DType dtype, std::string_view bytes) {
  const size_t size = Describe(dtype).size;
  if (size == 0) return {};
  return HWY_DYNAMIC_DISPATCH(ReduceElements)(dtype, bytes.data(), bytes.size() / size);
}

double ElementValue(DType dtype, std::string_view bytes) {
  if (dtype == DType::kFloat32 && bytes.size() >= sizeof(float)) {  // Most scalars.
    float value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    return FromData(value);
  }
  const size_t size = Describe(dtype).size;
  const Moments moments = Reduce(dtype, bytes.substr(0, size));
  if (moments.count() == 0) return kUnknown;
  if (moments.inf_count == 0) return moments.nan_count == 0 ? moments.min : kNan;
  const bool negative = (static_cast<uint8_t>(bytes[size - 1]) & 0x80) != 0;
  return negative ? -kInfinity : kInfinity;
}

}  // namespace trainrules
#endif
