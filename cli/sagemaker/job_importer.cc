#include "cli/sagemaker/job_importer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/sagemaker/rule_importer.h"

namespace trainrules::sagemaker {
namespace {

constexpr std::array<std::string_view, 2> kRuleLists = {"DebugRuleConfigurations",
                                                        "ProfilerRuleConfigurations"};
// What SageMaker calls the folder of a job's tensors.
constexpr std::string_view kTrialFolder = "debug-output";

// On one line, for a note.
std::string Flattened(const Yaml& value) {
  if (value.kind == Yaml::Kind::kScalar) return value.Text();
  std::vector<std::string> parts;
  for (const Yaml& child : value.children) {
    const std::string text =
        child.kind == Yaml::Kind::kScalar ? child.Text() : "(" + Flattened(child) + ")";
    parts.push_back(child.key.text.empty() ? text : child.key.text + "=" + text);
  }
  return Join(parts, ", ");
}

std::string TextOf(const Yaml* parent, std::string_view key) {
  const Yaml* value = parent == nullptr ? nullptr : parent->Find(key);
  return value == nullptr || value->kind == Yaml::Kind::kNull ? "" : value->Text();
}

void ImportSource(const Yaml* hook, ImportedJob& job) {
  constexpr std::string_view kFileScheme = "file://";
  std::string output = TextOf(hook, "S3OutputPath");
  if (output.starts_with(kFileScheme)) output.erase(0, kFileScheme.size());
  const std::string local = TextOf(hook, "LocalPath");
  job.source = kTrialFolder;
  if (output.find("://") != std::string::npos) {
    job.source = fmt::format("{}{}{}/{}", output, output.ends_with('/') ? "" : "/",
                             job.name.empty() ? "JOB_NAME" : job.name, kTrialFolder);
    if (job.name.empty()) job.left_out.emplace_back("TrainingJobName: put it in for JOB_NAME.");
    if (!local.empty()) {
      job.left_out.push_back("LocalPath: within the job's container, set the source to " + local +
                             ".");
    }
  } else if (!output.empty() || !local.empty()) {
    job.source = output.empty() ? local : output;
    if (!local.empty() && local != job.source) {
      job.left_out.push_back("LocalPath: the output path is read instead (" + local + ").");
    }
  } else {
    job.left_out.emplace_back("S3OutputPath: the job has none. Set the source to its logs.");
  }
}

void NoteSettings(const Yaml* settings, std::string_view why, ImportedJob& job) {
  const std::string text = settings == nullptr ? "" : Flattened(*settings);
  if (text.empty()) return;
  job.left_out.push_back(fmt::format("{}: {} ({}).", settings->key.text, why, text));
}

}  // namespace

ImportedJob ImportJob(const Yaml& job, Origins& origins) {
  const Yaml* hook = job.Find("DebugHookConfig");
  const auto has = [&](std::string_view key) { return job.Find(key) != nullptr; };
  if (hook == nullptr && !has("TrainingJobName") && std::ranges::none_of(kRuleLists, has)) {
    job.Fail("this is no training job: it has no TrainingJobName, DebugHookConfig or rules",
             "give a CreateTrainingJob request, or what 'aws sagemaker describe-training-job' "
             "prints");
  }
  ImportedJob imported{.name = TextOf(&job, "TrainingJobName")};
  ImportSource(hook, imported);
  for (const Yaml& entry : hook == nullptr ? std::span<const Yaml>() : hook->Entries()) {
    if (entry.key.text == "S3OutputPath" || entry.key.text == "LocalPath") continue;
    NoteSettings(&entry, "what is saved is up to the job's hook, so keep this there", imported);
  }
  NoteSettings(job.Find("TensorBoardOutputConfig"),
               "to judge these logs too, add a copy of them to the sources", imported);
  NoteSettings(job.Find("ProfilerConfig"),
               "add the profiler's output folder to the config's sources, for its rules to judge",
               imported);

  RuleImporter rules(imported, origins);
  for (const std::string_view key : kRuleLists) {
    if (!has(key)) continue;
    for (const Yaml& configuration : job.Find(key)->Items()) rules.Add(configuration);
  }
  return imported;
}

}  // namespace trainrules::sagemaker
