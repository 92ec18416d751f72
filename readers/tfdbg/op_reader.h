#pragma once

#include <memory>

#include "readers/reader.h"
#include "readers/tfdbg/file_set.h"

namespace trainrules::tfdbg {

// Reads a set's eager executions or its graph traces, as one sample for each output. A record whose
// definitions are still to come is waited with; if they never come, it is read without them.
std::unique_ptr<Reader> MakeOpReader(const FileSet& set, Part part, const ReadContext& context,
                                     const Origin& origin);

}  // namespace trainrules::tfdbg
