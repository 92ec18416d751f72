#pragma once

#include <memory>
#include <string_view>

#include "readers/io/byte_stream.h"

namespace trainrules {

bool StartsLikeGzip(std::string_view start);

// The content of one gzip member after another. A wrong checksum is a ReadError.
std::unique_ptr<ByteStream> Gunzip(std::unique_ptr<ByteStream> packed);

}  // namespace trainrules
