// Exact conversion of narrow element types to float32 or float64, for each Highway target.
// Small floats are decoded from their bits: Highway 1.0's own float16 conversion turns Inf and
// NaN into ordinary numbers below AVX2.

// Highway's include guard, which lets the file be included once for each target.
#if defined(TRAINRULES_READERS_KERNELS_WIDEN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TRAINRULES_READERS_KERNELS_WIDEN_INL_H_
#undef TRAINRULES_READERS_KERNELS_WIDEN_INL_H_
#else
#define TRAINRULES_READERS_KERNELS_WIDEN_INL_H_
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace trainrules::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Tensors sit at any offset in their files, so elements may be misaligned.
template <typename T>
T LoadElement(const T* data, size_t index) {
  T value;
  std::memcpy(&value, reinterpret_cast<const char*>(data) + index * sizeof(T), sizeof(T));
  return value;
}

using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<int32_t>;

// Each format below turns stored elements, already extended to 32-bit lanes, into floats.

struct Bfloat16 {
  using Stored = uint16_t;
  using Wide = float;
  static hn::Vec<FloatTag> Decode(hn::Vec<IntTag> bits) {
    return hn::BitCast(FloatTag(), hn::ShiftLeft<16>(bits));
  }
};

template <typename T>
struct NarrowInteger {
  using Stored = T;
  using Wide = float;
  static hn::Vec<FloatTag> Decode(hn::Vec<IntTag> bits) { return hn::ConvertTo(FloatTag(), bits); }
};

template <typename T>
struct WideInteger {
  using Stored = T;
  using Wide = double;
};

enum class Specials { kIeee, kAllOnesIsNan, kMinusZeroIsNan };

template <typename T, int kMantissaBits, int kBias, Specials kSpecials>
struct MiniFloat {
  using Stored = T;
  using Wide = float;

  static hn::Vec<FloatTag> Decode(hn::Vec<IntTag> bits) {
    constexpr int kWidth = 8 * sizeof(T);
    constexpr int32_t kSign = 1 << (kWidth - 1);
    constexpr int32_t kSmallestNormal = 1 << kMantissaBits;
    constexpr float kSubnormalStep = 1.0F / static_cast<float>(1 << (kBias - 1 + kMantissaBits));
    const IntTag ints;
    const FloatTag floats;
    const auto nan = hn::Set(ints, 0x7FC00000);

    const auto magnitude = hn::And(bits, hn::Set(ints, kSign - 1));
    const auto aligned = hn::ShiftLeft<23 - kMantissaBits>(magnitude);
    const auto normal = hn::Add(aligned, hn::Set(ints, (127 - kBias) << 23));
    const auto subnormal =
        hn::Mul(hn::ConvertTo(floats, magnitude), hn::Set(floats, kSubnormalStep));
    auto result = hn::IfThenElse(hn::Lt(magnitude, hn::Set(ints, kSmallestNormal)),
                                 hn::BitCast(ints, subnormal), normal);
    if constexpr (kSpecials == Specials::kIeee) {
      result = hn::IfThenElse(hn::Gt(magnitude, hn::Set(ints, kSign - kSmallestNormal - 1)),
                              hn::Or(aligned, hn::Set(ints, 0x7F800000)), result);
    } else if constexpr (kSpecials == Specials::kAllOnesIsNan) {
      result = hn::IfThenElse(hn::Eq(magnitude, hn::Set(ints, kSign - 1)), nan, result);
    } else {
      result = hn::IfThenElse(hn::Eq(bits, hn::Set(ints, kSign)), nan, result);
    }
    const auto sign = hn::ShiftLeft<32 - kWidth>(hn::And(bits, hn::Set(ints, kSign)));
    return hn::BitCast(floats, hn::Or(result, sign));
  }
};

// `into` needs room for one vector more than `count`.
template <typename Format>
void Widen(const typename Format::Stored* from, size_t count, typename Format::Wide* into) {
  using Stored = typename Format::Stored;
  if constexpr (std::is_same_v<typename Format::Wide, double>) {
    // Few instruction sets convert these types; the compiler uses whatever this one has.
    for (size_t i = 0; i < count; ++i) into[i] = static_cast<double>(LoadElement(from, i));
  } else {
    const hn::Rebind<Stored, IntTag> stored;
    const size_t lanes = hn::Lanes(stored);
    const auto widen = [&](const Stored* source, float* target) HWY_ATTR {
      const auto bits = hn::PromoteTo(IntTag(), hn::LoadU(stored, source));
      hn::StoreU(Format::Decode(bits), FloatTag(), target);
    };
    size_t i = 0;
    for (; i + lanes <= count; i += lanes) widen(from + i, into + i);
    if (i < count) {
      std::array<Stored, hn::MaxLanes(IntTag())> tail{};
      std::memcpy(tail.data(), reinterpret_cast<const char*>(from) + i * sizeof(Stored),
                  (count - i) * sizeof(Stored));
      widen(tail.data(), into + i);
    }
  }
}

}  // namespace trainrules::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
