#pragma once

#include <string>

// For output that people go on to edit, and that must therefore never be overwritten. Both throw
// UsageError.
namespace trainrules {

void RefuseExistingFile(const std::string& path);
void WriteNewFile(const std::string& path, const std::string& text);

}  // namespace trainrules
