#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/pipeline.h"

namespace trainrules {

// What some data holds, and what the rules make of it, over all of its runs.
struct Survey {
  size_t runs = 0;
  std::set<std::string> formats;
  std::map<std::string, std::set<std::string>> names_by_collection;
  std::set<std::string> scalars;  // By name.
  std::set<std::string> rules_with_data;
  std::set<std::string> fired_rules;
};

// Reads the data once.
Survey SurveyData(const Config& config, Pipeline& pipeline);

}  // namespace trainrules
