#pragma once

#include <string>

namespace trainrules::s3 {

// Runs a command, split into words as a shell would but with no shell, and returns its stdout.
// Throws RemoteError, whose message begins with `origin`.
std::string OutputOfProcess(const std::string& command, const std::string& origin);

}  // namespace trainrules::s3
