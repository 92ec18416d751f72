#include <fmt/core.h>
#include <gmock/gmock.h>

#include "cli/config/builtins.h"
#include "cli/config/config.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// `parameters` are the members of a JSON object.
std::string Configuration(const std::string& parameters, const std::string& name = "mine") {
  return fmt::format(
      R"({{"RuleConfigurationName": "{}", "RuleEvaluatorImage": "image", "RuleParameters": {{{}}}}})",
      name, parameters);
}

std::string Job(const std::vector<std::string>& configurations,
                const std::string& hook = R"("S3OutputPath": "s3://bucket/out")") {
  return fmt::format(
      R"({{"TrainingJobName": "job-7", "DebugHookConfig": {{{}}}, "DebugRuleConfigurations": [{}]}})",
      hook, Join(configurations, ","));
}

// Without line breaks and comment marks, which fall wherever a note is wrapped.
std::string Unwrapped(std::string_view text) {
  std::string words;
  for (const char c : text) {
    const bool is_gap = IsSpace(c) || c == '#';
    if (!is_gap || !words.ends_with(' ')) words += is_gap ? ' ' : c;
  }
  return words;
}

class Import : public ::testing::Test {
 protected:
  CliResult Try(const std::string& json) const {
    return Cli({"import", "sagemaker", dir_.Write("job.json", json)});
  }

  // Loading the result is what `rules check` does.
  void Load(const std::string& json) {
    result_ = Try(json);
    ASSERT_EQ(result_.code, 0) << result_.err;
    config_ = ParseConfig("config.yaml", result_.out, origins_);
  }

  std::vector<std::string> RuleNames() const {
    std::vector<std::string> names;
    names.reserve(config_.rules.size());
    for (const Rule& rule : config_.rules) names.push_back(rule.spec.name);
    return names;
  }

  std::vector<std::string> Values(size_t rule, std::string_view name) const {
    std::vector<std::string> values;
    for (const Parameter& parameter : config_.rules.at(rule).spec.params) {
      if (parameter.name.text != name) continue;
      for (const SourceText& value : parameter.values) values.push_back(value.text);
    }
    return values;
  }

  void ExpectListed(const std::vector<std::string>& parts) const {
    for (const std::string& part : parts) {
      EXPECT_THAT(Unwrapped(result_.out.substr(0, result_.out.find("version: 1"))),
                  HasSubstr(part));
      EXPECT_THAT(Unwrapped(result_.err), HasSubstr(part));
    }
  }

  TempDir dir_;
  Origins origins_;
  CliResult result_;
  Config config_;
};

TEST_F(Import, CarriesRulesAndTheirParametersOver) {
  Load(Job({Configuration(R"("rule_to_invoke": "VanishingGradient", "threshold": "1e-05")"),
            Configuration(R"("rule_to_invoke": "ExplodingTensor", "only_nan": "True",
                             "tensor_regex": ".*fc\\d{1,2}, .*conv")"),
            Configuration(R"("rule_to_invoke": "AllZero", "threshold": 90,
                             "collection_names": "['weights', 'biases']")")}));
  EXPECT_THAT(RuleNames(), ElementsAre("sagemaker/vanishing_gradient", "sagemaker/exploding_tensor",
                                       "sagemaker/all_zero"));
  EXPECT_THAT(Values(0, "threshold"), ElementsAre("1e-05"));
  EXPECT_THAT(Values(1, "only_nan"), ElementsAre("true"));
  EXPECT_THAT(Values(1, "tensor_regex"), ElementsAre(R"(.*fc\d{1,2})", ".*conv"));
  EXPECT_THAT(Values(1, "collection_names"), IsEmpty());
  EXPECT_THAT(Values(2, "threshold"), ElementsAre("90"));
  EXPECT_THAT(Values(2, "collection_names"), ElementsAre("weights", "biases"));
  EXPECT_TRUE(config_.rules[0].spec.required);
}

TEST_F(Import, TheTableAndThePackHoldTheSameRules) {
  std::vector<std::string> configurations;
  const Yaml table = LoadEmbedded("sagemaker.yaml", origins_);
  for (const Yaml& entry : table.Require("rules").Entries()) {
    if (entry.Find("use") == nullptr) continue;
    configurations.push_back(Configuration(R"("rule_to_invoke": ")" + entry.key.text + "\""));
  }
  Load(Job(configurations));
  const std::vector<std::string> imported = RuleNames();
  config_ = ParseConfig("config.yaml", "packs: [sagemaker]", origins_);
  EXPECT_THAT(imported, ::testing::UnorderedElementsAreArray(RuleNames()));
}

TEST_F(Import, TheConfigJudgesARealTrial) {
  const std::string hook =
      R"("LocalPath": ")" + ProjectPath("tests/fixtures/smdebug/xgboost") + '"';
  const auto alerts_with = [&](const std::string& depth) {
    const std::string rule = Configuration(R"("rule_to_invoke": "TreeDepth", "depth": )" + depth);
    return AlertsOf(RunJson(dir_.Write("config.yaml", Try(Job({rule}, hook)).out)));
  };
  EXPECT_THAT(alerts_with("4"), ElementsAre("sagemaker/tree_depth@0"));
  EXPECT_THAT(alerts_with("1"), IsEmpty());
}

TEST_F(Import, GivesEachUseOfARuleItsOwnName) {
  Load(Job({Configuration(R"("rule_to_invoke": "NLPSequenceRatio", "token_values": "0, 3",
                             "token_thresholds_percent": "50,5")"),
            Configuration(R"("rule_to_invoke": "NLPSequenceRatio")")}));
  EXPECT_THAT(RuleNames(),
              ElementsAre("sagemaker/nlp_sequence_ratio", "sagemaker/nlp_sequence_ratio-2",
                          "sagemaker/nlp_sequence_ratio-3"));
  EXPECT_THAT(Values(1, "token_values"), ElementsAre("3"));
  EXPECT_THAT(Values(1, "token_thresholds_percent"), ElementsAre("5"));
  EXPECT_THAT(Values(2, "token_values"), ElementsAre("0"));
}

TEST_F(Import, TakesTheProfilerReportApart) {
  Load(R"({"ProfilerConfig": {"ProfilingIntervalInMilliseconds": 500},
           "ProfilerRuleConfigurations": [)" +
       Configuration(R"("rule_to_invoke": "ProfilerReport", "CPUBottleneck_cpu_threshold": "80",
                        "Dataloader_min_threshold": "60", "opt_out_telemetry": "True")") +
       "]}");
  ASSERT_EQ(RuleNames().size(), 9);
  EXPECT_EQ(RuleNames()[2], "sagemaker/cpu_bottleneck");
  EXPECT_THAT(Values(2, "cpu_threshold"), ElementsAre("80"));
  EXPECT_FALSE(config_.rules[2].spec.required);
  EXPECT_EQ(RuleNames()[7], "sagemaker/max_initialization_time");
  EXPECT_EQ(RuleNames()[8], "sagemaker/dataloader");
  EXPECT_THAT(Values(8, "min_threshold"), ElementsAre("60"));
  ExpectListed(
      {"OverallSystemUsage", "opt_out_telemetry=True", "ProfilingIntervalInMilliseconds=500"});
}

TEST_F(Import, ListsAllThatItLeavesOut) {
  Load(Job({Configuration(R"("rule_to_invoke": "Mine", "source_s3_uri": "s3://b/rule.py")", "own"),
            Configuration(R"("rule_to_invoke": "SimilarAcrossRuns", "other_trials": "old")"),
            Configuration(R"("rule_to_invoke": "Novel")"), Configuration(R"("a": "b")"),
            Configuration(R"("rule_to_invoke": "NLPSequenceRatio", "token_values": "1,2",
                             "token_thresholds_percent": "9")"),
            Configuration(R"("rule_to_invoke": "DeadRelu", "colour": "red", "base_trial": "t",
                             "threshold_layer": "many", "tensor_regex": "(",
                             "action_json": "{\"name\": \"stoptraining\"}")")},
           R"("S3OutputPath": "s3://bucket/out/", "HookParameters": {"save_interval": "10"},
              "CollectionConfigurations": [{"CollectionName": "relu_output"}])"));
  EXPECT_THAT(RuleNames(), ElementsAre("sagemaker/dead_relu"));
  EXPECT_THAT(Values(0, "threshold_layer"), ElementsAre("50"));
  EXPECT_EQ(config_.sources.at(0).path.native(), "s3://bucket/out/job-7/debug-output");
  ExpectListed({"own: a custom Python rule", "s3://b/rule.py", "other_trials=old", "'Novel'", "a=b",
                "token_values=1,2", "colour=red", "base_trial=t", "threshold_layer=many",
                "tensor_regex=(", "stoptraining", "save_interval=10",
                "CollectionName=relu_output"});
}

TEST_F(Import, RunsTheDefaultRulesForAJobWithoutAny) {
  Load(R"({"TrainingJobName": "plain"})");
  EXPECT_THAT(RuleNames(), ::testing::Contains("non_finite"));
  EXPECT_THAT(result_.err, HasSubstr("default rules"));
}

TEST_F(Import, KeepsTheJobsTextAsText) {
  Load(Job({Configuration(R"("rule_to_invoke": "DeadRelu", "x\nfail_on: never": "\u001b[2J",
                             "tensor_regex": "it's: #1,a\n  - use: x,null,~,\ud83d\ude00,$x")",
                          R"(a\rfail_on: never\nfail_on: never)")},
           R"("LocalPath": "*a: [b]\n# \"c\"")"));
  EXPECT_THAT(RuleNames(), ElementsAre("sagemaker/dead_relu"));
  EXPECT_THAT(Values(0, "tensor_regex"),
              ElementsAre("it's: #1", "a\n  - use: x", "null", "~", "\U0001F600", "$x"));
  EXPECT_EQ(config_.sources.at(0).path, "*a: [b]\n# \"c\"");
  EXPECT_EQ(config_.fail_on, Severity::kWarning);
  EXPECT_THAT(result_.out + result_.err, Not(HasSubstr("\x1b")));
}

TEST_F(Import, ReadsWhatPowerShellSaves) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : Job({Configuration("\r\n\t\"rule_to_invoke\": \"Overfit\"")}) + "\r\n") {
    utf16 += {c, '\0'};
  }
  Load(utf16);
  EXPECT_THAT(RuleNames(), ElementsAre("sagemaker/overfit"));
}

TEST_F(Import, RefusesWhatIsNoJobAndSaysWhere) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "job.json:1:1: error: expected a JSON object"},
      {"{\"TrainingJobName\": \"a\",\n \"b\" 1}", "job.json:2:"},
      {R"({"TrainingJobName": "a)", "not valid JSON"},
      {R"({"TrainingJobName": nope})", "not valid JSON"},
      {R"({"TrainingJobName": "a"} {})", "more follows"},
      {R"({"a": 1, "a": 2})", "given twice"},
      {R"({"name": "package"})", "no training job"},
      {"{\"DebugRuleConfigurations\": [\n{}]}", "job.json:2:1:"},
      {R"({"a": )" + std::string(99, '[') + std::string(99, ']') + "}", "nested over 32"},
      {"{" + std::string(1 << 20, ' ') + "}", "at most 1 MiB"}};
  for (const auto& [json, error] : cases) {
    const CliResult result = Try(json);
    EXPECT_EQ(result.code, 2) << error;
    EXPECT_THAT(result.err, HasSubstr(error));
    EXPECT_THAT(result.out, IsEmpty());
  }
  EXPECT_THAT(Cli({"import", "sagemaker", dir_.path() + "/none"}).err, HasSubstr("No such file"));
  EXPECT_EQ(Cli({"import", "vertex", dir_.Write("job.json", Job({}))}).code, 2);
}

TEST_F(Import, WritesANewFileAndNeverOverAnOldOne) {
  const std::string job = dir_.Write("job.json", Job({}));
  const std::string output = dir_.path() + "/config.yaml";
  const CliResult result = Cli({"import", "sagemaker", job, "-o", output});
  EXPECT_EQ(result.code, 0);
  EXPECT_THAT(result.out, IsEmpty());
  EXPECT_EQ(Cli({"check", output}).code, 0);

  dir_.Write("config.yaml", "edited");
  EXPECT_EQ(Cli({"import", "sagemaker", job, "-o", output}).code, 2);
  EXPECT_EQ(ReadFile(output), "edited");
  EXPECT_EQ(Cli({"import", "sagemaker", job, "-o", dir_.path() + "/no/folder.yaml"}).code, 2);
}

}  // namespace
}  // namespace trainrules::testing
