#include "cli/rule_tests/test_file.h"

#include <algorithm>

#include "cli/config/builtins.h"
#include "cli/config/config.h"
#include "cli/config/rule_reader.h"
#include "cli/config/yaml_file.h"
#include "cli/rule_tests/expectation.h"
#include "cli/rule_tests/made_series.h"
#include "engine/baseline/builder.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostSteps = 100'000'000;
constexpr double kStartTime = 1.7e9;

// From `first` up to, but not including, `second`. Each further one is a restart.
using StepRanges = std::vector<std::pair<int64_t, int64_t>>;

Config ConfigOf(const Yaml& file, const fs::path& folder, Origins& origins) {
  const Yaml* config = file.Find("config");
  if (config == nullptr) return ReadConfig(file, folder, origins);
  for (const char* key : {"packs", "collections", "rules"}) {
    if (const Yaml* own = file.Find(key)) own->Fail("with 'config', this belongs in that file");
  }
  return LoadConfig(folder / config->Text(), origins);
}

RuleSpec SpecNamed(const Yaml& name, const Config& config, Origins& origins) {
  std::vector<std::string> names = BuiltinRuleNames();
  std::erase(names, kDamagedInput);
  const bool is_builtin = std::ranges::count(names, name.Text()) > 0;
  for (const Rule& rule : config.rules) {
    if (rule.spec.name == name.Text()) return rule.spec;
    names.push_back(rule.spec.name);
  }
  if (!is_builtin) name.Fail("there is no rule '" + name.Text() + "'", Suggest(name.Text(), names));
  return LoadBuiltinRule(name.Text(), origins);
}

std::vector<Rule> RulesUnderTest(const Yaml& file, const Yaml& test, const Config& config,
                                 Origins& origins) {
  const Yaml* names = test.Find("rule") != nullptr ? test.Find("rule") : file.Find("rule");
  const Yaml* params = test.Find("params");
  if (names == nullptr) {
    if (params != nullptr) params->Fail("say whose parameters these are", "add 'rule: NAME'");
    return config.rules;
  }
  std::vector<Rule> rules;
  for (const Yaml& name : names->Items()) {
    RuleSpec spec = SpecNamed(name, config, origins);
    if (params != nullptr && rules.empty()) SetParameters(*params, spec);
    rules.push_back(CompileRule(std::move(spec)));
  }
  return rules;
}

StepRanges ReadSteps(const Yaml& test, const std::vector<MadeSeries>& series) {
  int64_t listed = 0;
  for (const MadeSeries& one : series) listed = std::max(listed, one.ListedSteps());
  if (listed > 0 && test.Find("steps") == nullptr) return {{0, listed}};
  const Yaml& steps = test.Require("steps", "say how many there are: steps: 500");
  if (steps.kind != Yaml::Kind::kList) return {{0, ReadWhole(steps, 1, kMostSteps)}};
  StepRanges ranges;
  for (const Yaml& range : steps.Items()) {
    const std::span<const Yaml> ends = range.Items();
    if (ends.size() != 2) range.Fail("expected [from, to]", "write steps: [[0, 300], [100, 600]]");
    const int64_t from = ReadWhole(ends[0], 0, INT64_MAX - kMostSteps);
    ranges.emplace_back(from, ReadWhole(ends[1], from + 1, from + kMostSteps));
  }
  return ranges;
}

void CheckSize(const Yaml& test, const StepRanges& ranges, const std::vector<MadeSeries>& series) {
  int64_t steps = 0;
  for (const auto& [from, to] : ranges) steps += to - from;
  double work = 0;
  for (const MadeSeries& one : series) work += one.WorkIn(steps);
  if (steps > kMostSteps || work > kMostSteps) {
    test.Fail("a test makes at most 100 million steps and as many numbers");
  }
}

// Gives `sink` the run that `test` describes. Each `attempt` has other random numbers.
void MakeRun(const Yaml& test, int64_t attempt, SeriesTable& table,
             const std::function<void(std::span<const Sample>)>& sink) {
  const auto whole = [&](std::string_view key) {
    return test.Find(key) == nullptr ? 1 : ReadWhole(*test.Find(key), 1, kMostSteps);
  };
  std::vector<MadeSeries> series;
  for (const Yaml& entry : test.Require("series").Entries())
    series.emplace_back(entry, whole("every"));
  const StepRanges ranges = ReadSteps(test, series);
  CheckSize(test, ranges, series);

  Batch batch;
  const auto pace = static_cast<double>(whole("seconds_per_step"));
  TestStep at{.attempt = attempt, .time = kStartTime};
  for (const auto& [from, to] : ranges) {
    for (at.step = from; at.step < to; ++at.step, at.time += pace) {
      for (MadeSeries& one : series) one.AddSamples(at, table, batch);
      if (batch.samples.size() < Router::kSliceSamples) continue;
      sink(batch.samples);
      batch.Clear();
    }
    ++at.attempt;
  }
  sink(batch.samples);
}

std::shared_ptr<const Baseline> MakeBaseline(const Yaml& yaml, const NameTable& names) {
  constexpr int64_t kMostRuns = 100;
  yaml.AllowKeys({"runs", "steps", "every", "seconds_per_step", "series"});
  const int64_t runs =
      yaml.Find("runs") == nullptr ? 1 : ReadWhole(*yaml.Find("runs"), 1, kMostRuns);
  auto baseline = std::make_shared<Baseline>();
  for (int64_t run = 1; run <= runs; ++run) {
    SeriesTable table([&](Series& one) { names.Place(one); });
    RunRecord record(std::to_string(run), RunRecord::kMostExactPoints);
    MakeRun(yaml, run, table, [&](std::span<const Sample> samples) { record.Feed(samples); });
    record.AddTo(*baseline);
  }
  return baseline;
}

Judgement JudgeTest(const Yaml& test, std::vector<Rule> rules, const NameTable& names) {
  if (const Yaml* yaml = test.Find("baseline")) {
    const std::shared_ptr<const Baseline> baseline = MakeBaseline(*yaml, names);
    for (Rule& rule : rules) rule.SetBaseline(baseline);
  }
  SeriesTable table([&](Series& one) {
    names.Place(one);
    DeclareNeeds(rules, one);
  });
  Judge judge(rules, ".");
  MakeRun(test, 0, table, [&](std::span<const Sample> samples) { judge.Feed(samples); });
  return judge.Finish();
}

}  // namespace

std::vector<TestResult> RunTestFile(const fs::path& path, Origins& origins) {
  const Yaml file = ParseYaml(path, ReadYamlFile(path), origins);
  file.AllowKeys({"version", "config", "packs", "collections", "rules", "rule", "tests"});
  CheckVersion(file);
  const Yaml& tests = file.Require("tests", "a test file lists its tests under 'tests'");
  if (tests.Items().empty()) tests.Fail("'tests' is empty");
  const Config config = ConfigOf(file, path.parent_path(), origins);
  std::vector<TestResult> results;
  for (const Yaml& test : tests.Items()) {
    test.AllowKeys({"name", "rule", "params", "steps", "every", "seconds_per_step", "series",
                    "baseline", "expect"});
    const std::string& name = test.Require("name").Text();
    const std::vector<Rule> rules = RulesUnderTest(file, test, config, origins);
    std::vector<std::string> names;
    names.reserve(rules.size());
    for (const Rule& rule : rules) names.push_back(rule.spec.name);
    const Expectation expected(test.Require("expect", "write [] for no alert"), names);
    results.push_back({path, name, expected.Differences(JudgeTest(test, rules, config.names))});
  }
  return results;
}

}  // namespace trainrules
