#include "cli/sagemaker/imported_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/text.h"
#include "outputs/json_writer.h"
#include "outputs/terminal.h"

namespace trainrules::sagemaker {
namespace {

std::string Quoted(const std::string& text) {
  const auto is_plain = [](char c) {
    return IsLetter(c) || IsDigit(c) || std::string_view("_./-").find(c) != std::string_view::npos;
  };
  if (!text.empty() && text != "-" && Lowercase(text) != "null" &&
      std::ranges::all_of(text, is_plain)) {
    return text;
  }
  if (Printable(text) != text) {
    JsonWriter json(JsonWriter::Layout::kIndented);
    json.String(text);
    return std::string(Trim(json.Take()));
  }
  // Single quotes keep the backslashes of a regular expression readable.
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + "'";
}

std::string Comment(std::string_view text, std::string_view first, std::string_view others) {
  std::string comment(first);
  for (const char c : Terminal{.width = 100 - others.size()}.Wrap(text, 0)) {
    comment += c;
    if (c == '\n') comment += others;
  }
  return comment + "\n";
}

std::string ParameterLine(const Parameter& parameter) {
  std::vector<std::string> values;
  values.reserve(parameter.values.size());
  for (const SourceText& value : parameter.values) values.push_back(Quoted(value.text));
  const std::string joined = Join(values, ", ");
  return fmt::format("      {}: {}\n", parameter.name.text,
                     parameter.is_list ? "[" + joined + "]" : joined);
}

std::string RulesText(const std::vector<ImportedRule>& rules) {
  std::string text = "rules:\n";
  std::map<std::string, int> uses;
  for (const ImportedRule& rule : rules) {
    text += Comment(Printable(rule.configuration), "  # ", "  # ") + "  - use: " + rule.use + "\n";
    if (const int number = ++uses[rule.use]; number > 1) {
      text += fmt::format("    name: {}-{}\n", rule.use, number);
    }
    if (rule.required) text += "    required: true\n";
    if (!rule.params.empty()) text += "    params:\n";
    for (const Parameter& parameter : rule.params) text += ParameterLine(parameter);
  }
  return text;
}

}  // namespace

std::string ConfigText(const ImportedJob& job) {
  const std::string which = job.name.empty() ? "a SageMaker job" : "the SageMaker job " + job.name;
  std::string text = Comment("Imported from " + Printable(which) + ".", "# ", "# ");
  if (!job.left_out.empty()) text += "#\n# Not carried over:\n";
  for (const std::string& note : job.left_out) text += Comment(Printable(note), "# - ", "#   ");
  text += "version: 1\nsources:\n  - path: " + Quoted(job.source) + "\n";
  if (job.rules.empty()) {
    return text +
           "# No rule of the job carries over, so the default rules run.\npacks: [default]\n";
  }
  return text +
         "# Only the job's rules run. [default] adds ours, which raise fewer false alarms.\n" +
         "packs: []\n" + RulesText(job.rules);
}

}  // namespace trainrules::sagemaker
