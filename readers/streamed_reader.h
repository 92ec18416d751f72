#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "readers/io/byte_stream.h"
#include "readers/reader.h"

namespace trainrules {

// Makes a reader of any format take the bytes of `path` from `stream`: from gzip, or from a pipe.
std::unique_ptr<Reader> ReadFromStream(
    const std::filesystem::path& path, std::unique_ptr<ByteStream> stream,
    const ReadContext& context,
    const std::function<std::unique_ptr<Reader>(const ReadContext&)>& open);

}  // namespace trainrules
