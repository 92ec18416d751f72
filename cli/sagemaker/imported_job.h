#pragma once

#include <string>
#include <vector>

#include "engine/rule_spec.h"

namespace trainrules::sagemaker {

struct ImportedRule {
  std::string configuration;  // What the job calls it.
  std::string use;
  std::vector<Parameter> params;
  bool required = false;
};

struct ImportedJob {
  std::string name;
  std::string source;
  std::vector<ImportedRule> rules;
  // A sentence for each thing that did not carry over. They hold the job's text, unescaped.
  std::vector<std::string> left_out;
};

// The job as a commented config.
std::string ConfigText(const ImportedJob& job);

}  // namespace trainrules::sagemaker
