#include "model/dtype.h"

#include <array>

#include "model/unknown.h"

namespace trainrules {
namespace {

// In the order of the enum.
constexpr auto kDTypes = std::to_array<DTypeInfo>({
    {DType::kNone, "", 0, kUnknown, kUnknown},
    {DType::kFloat64, "float64", 8, 0x1.fffffffffffffp1023, 0x1p-1022},
    {DType::kFloat32, "float32", 4, 0x1.fffffep127, 0x1p-126},
    {DType::kFloat16, "float16", 2, 65504, 0x1p-14},
    {DType::kBfloat16, "bfloat16", 2, 0x1.fep127, 0x1p-126},
    {DType::kFloat8E5m2, "float8_e5m2", 1, 57344, 0x1p-14},
    {DType::kFloat8E4m3fn, "float8_e4m3fn", 1, 448, 0x1p-6},
    {DType::kFloat8E5m2fnuz, "float8_e5m2fnuz", 1, 57344, 0x1p-15},
    {DType::kFloat8E4m3fnuz, "float8_e4m3fnuz", 1, 240, 0x1p-7},
    {DType::kInt64, "int64", 8, 0x1p63, kUnknown},
    {DType::kInt32, "int32", 4, 2147483647, kUnknown},
    {DType::kInt16, "int16", 2, 32767, kUnknown},
    {DType::kInt8, "int8", 1, 127, kUnknown},
    {DType::kUint64, "uint64", 8, 0x1p64, kUnknown},
    {DType::kUint32, "uint32", 4, 4294967295, kUnknown},
    {DType::kUint16, "uint16", 2, 65535, kUnknown},
    {DType::kUint8, "uint8", 1, 255, kUnknown},
    {DType::kBool, "bool", 1, 1, kUnknown},
    {DType::kString, "str", 0, kUnknown, kUnknown},
});

}  // namespace

const DTypeInfo& Describe(DType dtype) { return kDTypes.at(static_cast<size_t>(dtype)); }

std::span<const DTypeInfo> AllDTypes() { return std::span(kDTypes).subspan(1); }

}  // namespace trainrules
