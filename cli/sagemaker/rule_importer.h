#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/config/yaml.h"
#include "cli/sagemaker/imported_job.h"

namespace trainrules::sagemaker {

// Carries a job's rule configurations over, by the table in rules/sagemaker.yaml.
class RuleImporter {
 public:
  RuleImporter(ImportedJob& job, Origins& origins);

  // Throws LanguageError if it does not have the shape of a rule configuration.
  void Add(const Yaml& configuration);

 private:
  using Settings = std::vector<std::pair<std::string, std::string>>;

  void AddRule(const std::string& title, const std::string& rule, Settings settings);
  void AddGroup(const std::string& title, const Yaml& members, Settings& settings);
  void AddBuiltin(const std::string& title, const Yaml& entry, const Settings& settings);
  void LeaveOut(const std::string& title, const std::string& why, const Settings& settings = {});

  ImportedJob& job_;
  Origins& origins_;
  Yaml table_;
};

}  // namespace trainrules::sagemaker
