#pragma once

#include <ostream>

#include "cli/export/file_index.h"
#include "outputs/json_writer.h"

// Parts of the lines of `rules export`, which docs/smdebug-api.md describes.
namespace trainrules {

void WriteSampleKeys(const Sample& sample, SamplePlace place, JsonWriter& json);

// Prints a line with the keys that `write_keys` gives, and after it the tensor's elements, if it
// has them. `tensor` may be null.
void PrintLine(const std::function<void(JsonWriter&)>& write_keys, const Tensor* tensor,
               std::ostream& out);

}  // namespace trainrules
