#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "model/dtype.h"
#include "readers/io/storage.h"

namespace trainrules {

// Fills `into` with a tensor's elements from number `first` on.
using ElementReader = std::function<void(uint64_t first, std::span<double> into)>;

// Of elements that follow one another. The reader owns neither the bytes nor the file.
ElementReader ElementsInMemory(DType dtype, std::string_view bytes);
ElementReader ElementsInFile(DType dtype, const ByteSource& file, uint64_t offset,
                             std::endian order = std::endian::little);

}  // namespace trainrules
