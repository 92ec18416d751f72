#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace trainrules {

enum class DType : uint8_t {
  kNone,  // Not recorded, or one that is not read.
  kFloat64,
  kFloat32,
  kFloat16,
  kBfloat16,
  kFloat8E5m2,
  kFloat8E4m3fn,
  kFloat8E5m2fnuz,
  kFloat8E4m3fnuz,
  kInt64,
  kInt32,
  kInt16,
  kInt8,
  kUint64,
  kUint32,
  kUint16,
  kUint8,
  kBool,
  kString,
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;  // As NumPy spells it.
  size_t size;            // Bytes an element; 0 where elements are not numbers.
  double max;             // Largest finite value, or unknown.
  double min_normal;      // Smallest positive normal value of a float type, or unknown.
};

const DTypeInfo& Describe(DType dtype);
std::span<const DTypeInfo> AllDTypes();

}  // namespace trainrules
