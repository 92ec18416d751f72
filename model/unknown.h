#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace trainrules {

// "Not known" is a third thing beside numbers and NaN: a histogram has no NaN count, which is
// neither 0 nor NaN. It is one reserved NaN bit pattern, so that columns stay plain doubles.
inline constexpr uint64_t kUnknownBits = 0x7FF8'0000'DEAD'BEEFULL;
inline constexpr double kUnknown = std::bit_cast<double>(kUnknownBits);
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

constexpr bool IsKnown(double value) { return std::bit_cast<uint64_t>(value) != kUnknownBits; }

// Every number taken from a file passes through here, so no stored NaN can pose as unknown.
constexpr double FromData(double value) { return value != value ? kNan : value; }

// False for unknown too.
constexpr bool IsFinite(double value) { return value > -kInfinity && value < kInfinity; }

}  // namespace trainrules
