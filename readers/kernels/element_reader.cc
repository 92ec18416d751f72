#include "readers/kernels/element_reader.h"

#include <cstring>
#include <string>
#include <vector>

#include "readers/kernels/reduce.h"
#include "readers/kernels/scan.h"

namespace trainrules {
namespace {

template <typename Stored, typename Convert>
void ConvertAll(const char* bytes, std::span<double> into, const Convert& convert) {
  for (double& value : into) {
    Stored stored;
    std::memcpy(&stored, bytes, sizeof stored);
    value = FromData(static_cast<double>(convert(stored)));
    bytes += sizeof stored;
  }
}

// The value of every bit pattern of a 16-bit type.
template <DType kType>
double LookUp(uint16_t bits) {
  static const std::vector<double> table = [] {
    std::vector<double> values(1 << 16);
    for (size_t i = 0; i < values.size(); ++i) {
      const auto pattern = std::bit_cast<std::array<char, 2>>(static_cast<uint16_t>(i));
      values[i] = ElementValue(kType, {pattern.data(), pattern.size()});
    }
    return values;
  }();
  return table[bits];
}

void Decode(DType dtype, std::string_view bytes, std::span<double> into) {
  switch (dtype) {
    case DType::kFloat64:
      return ConvertAll<double>(bytes.data(), into, std::identity());
    case DType::kFloat32:
      return ConvertAll<float>(bytes.data(), into, std::identity());
    case DType::kInt64:
      return ConvertAll<int64_t>(bytes.data(), into, std::identity());
    case DType::kInt32:
      return ConvertAll<int32_t>(bytes.data(), into, std::identity());
    case DType::kBfloat16:
      return ConvertAll<uint16_t>(bytes.data(), into, [](uint16_t bits) {
        return std::bit_cast<float>(uint32_t{bits} << 16);
      });
    case DType::kFloat16:
      return ConvertAll<uint16_t>(bytes.data(), into, LookUp<DType::kFloat16>);
    default:
      for (double& value : into) {
        value = ElementValue(dtype, bytes);
        bytes.remove_prefix(Describe(dtype).size);
      }
  }
}

}  // namespace

ElementReader ElementsInMemory(DType dtype, std::string_view bytes) {
  return [dtype, bytes](uint64_t first, std::span<double> into) {
    Decode(dtype, bytes.substr(first * Describe(dtype).size), into);
  };
}

ElementReader ElementsInFile(DType dtype, const ByteSource& file, uint64_t offset,
                             std::endian order) {
  return [dtype, &file, offset, order](uint64_t first, std::span<double> into) {
    const size_t size = Describe(dtype).size;
    std::string bytes = file.ReadString(offset + first * size, into.size() * size);
    ToLittleEndian(bytes, dtype, order);
    Decode(dtype, bytes, into);
  };
}

}  // namespace trainrules
