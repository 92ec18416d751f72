#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "readers/reader.h"

namespace trainrules::kineto {

// `worker` is for a trace that records no rank.
std::unique_ptr<Reader> ReadTrace(const std::filesystem::path& path, std::string worker,
                                  const ReadContext& context);

}  // namespace trainrules::kineto
