#include "cli/sagemaker/imported_job.h"

#include <fmt/core.h>

#include <map>

#include "cli/config/yaml_text.h"
#include "outputs/terminal.h"

namespace trainrules::sagemaker {
namespace {

std::string RulesText(const std::vector<ImportedRule>& rules) {
  std::string text = "rules:\n";
  std::map<std::string, int> uses;
  for (const ImportedRule& rule : rules) {
    text +=
        YamlComment(Printable(rule.configuration), "  # ", "  # ") + "  - use: " + rule.use + "\n";
    if (const int number = ++uses[rule.use]; number > 1) {
      text += fmt::format("    name: {}-{}\n", rule.use, number);
    }
    if (rule.required) text += "    required: true\n";
    if (!rule.params.empty()) text += "    params:\n";
    for (const Parameter& parameter : rule.params) text += "      " + YamlEntry(parameter) + "\n";
  }
  return text;
}

}  // namespace

std::string ConfigText(const ImportedJob& job) {
  const std::string which = job.name.empty() ? "a SageMaker job" : "the SageMaker job " + job.name;
  std::string text = YamlComment("Imported from " + Printable(which) + ".", "# ", "# ");
  if (!job.left_out.empty()) text += "#\n# Not carried over:\n";
  for (const std::string& note : job.left_out) text += YamlComment(Printable(note), "# - ", "#   ");
  text += "version: 1\nsources:\n  - path: " + YamlScalar(job.source) + "\n";
  if (job.rules.empty()) {
    return text +
           "# No rule of the job carries over, so the default rules run.\npacks: [default]\n";
  }
  return text +
         "# Only the job's rules run. [default] adds ours, which raise fewer false alarms.\n" +
         "packs: []\n" + RulesText(job.rules);
}

}  // namespace trainrules::sagemaker
