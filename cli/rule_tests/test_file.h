#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/config/origins.h"

namespace trainrules {

struct TestResult {
  std::string file;
  std::string name;
  std::vector<std::string> differences;  // None for a test that passed.
};

// Runs a YAML file of rule tests. Throws LanguageError or UsageError for a wrong one.
std::vector<TestResult> RunTestFile(const std::filesystem::path& path, Origins& origins);

}  // namespace trainrules
