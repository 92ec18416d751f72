#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Commands : public ::testing::Test {
 protected:
  std::string Log(const std::string& run, const std::string& tag,
                  const std::vector<double>& values) const {
    dir.Write(run + "/events.out.tfevents.1", ScalarFile(tag, values));
    return dir.path() + "/" + run;
  }

  TempDir dir;
  std::string good = Log("good", "loss", {3, 2, 1});
  std::string bad = Log("bad", "loss", {3, 2, NAN});
};

TEST_F(Commands, RulesThatWorkSideBySideFindTheSame) {
  std::string bytes;
  for (int step = 0; step < 4000; ++step) {
    const double loss = (2 + 8 / std::sqrt(step + 1.0)) * (step / 500 == 3 ? 5 : 1);
    bytes += ScalarRecord("loss", step, step == 3999 ? NAN : loss);
    bytes += ScalarRecord("lr", step, 1e-3);
    for (int layer = 0; layer < 6; ++layer) {
      const double norm = layer == 0 && step > 2500 ? 1e-12 : 1 + 0.1 * std::sin(step + layer);
      bytes += ScalarRecord("grad_norm/layer" + std::to_string(layer), step, norm);
    }
  }
  const std::string log = dir.Write("long/events.out.tfevents.1", bytes);
  const std::string alone = Cli({"run", log, "--format", "json", "--jobs", "1"}).out;
  EXPECT_GE(Json::Parse(alone)["alerts"].size(), 3);
  EXPECT_EQ(Cli({"run", log, "--format", "json", "--jobs", "4"}).out, alone);
}

TEST_F(Commands, RunKeepsABadRunAndAnUnjudgedOneApart) {
  EXPECT_EQ(Cli({"run", good}).code, 0);
  EXPECT_EQ(Cli({"run", bad}).code, 1);
  EXPECT_EQ(Cli({"run", bad, "--fail-on", "never"}).code, 0);
  EXPECT_EQ(Cli({"run", Log("scores", "accuracy", {1})}).code, 3);
  EXPECT_EQ(Cli({"run", good, dir.path() + "/absent"}).code, 3);
  EXPECT_EQ(Cli({"run", bad, dir.path() + "/absent"}).code, 1);
}

TEST_F(Commands, FailOnComesFromTheFlagOrElseTheConfig) {
  const std::string config =
      dir.Write("c.yml", "fail_on: critical\nrules: [{name: r, select: {}, when: value > 2}]");
  EXPECT_EQ(Cli({"run", "--config", config, good}).code, 0);
  EXPECT_EQ(Cli({"run", "--config", config, good, "--fail-on=warning"}).code, 1);
}

TEST_F(Commands, APathWithNothingToReadSaysWhatWasLookedFor) {
  std::filesystem::create_directory(dir.path() + "/empty");
  dir.Write("other/photo.png", "\x89PNG");
  for (const auto& [name, cause] :
       {std::pair("/absent", "No such file"), {"/empty", "is empty"}, {"/other", "photo.png"}}) {
    for (const char* command : {"run", "inspect", "dump"}) {
      const CliResult result = Cli({command, dir.path() + name});
      EXPECT_EQ(result.code, 3);
      EXPECT_THAT(result.err, AllOf(HasSubstr(cause), HasSubstr("looked for TensorBoard")));
    }
    const Json report = RunJson(dir.path() + name);
    EXPECT_EQ(report["verdict"], "not_judged");
    EXPECT_THAT(report["rules"].Pluck("status"), ::testing::Each("no_data"));
  }
}

TEST_F(Commands, AWrongCommandLineIsExitTwoWithAHint) {
  for (const auto& [words, hint] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{}, "Usage"},
           {{"rnu", good}, "did you mean 'run'"},
           {{good}, "rules run"},
           {{"run"}, "name a config"},
           {{"run", good, "--formt", "json"}, "did you mean '--format'"},
           {{"run", good, "--format", "xml"}, "text, json"},
           {{"run", good, "--jobs", "0"}, "from 1 to 256"},
           {{"run", good, "--jobs"}, "missing"},
           {{"run", "absent.yaml"}, "No such file"},
           {{"run", dir.Write("c.yaml", "packs: []")}, "no 'sources'"},
           {{"query", good, "valeu"}, "EXPR:1:1"},
           {{"explain", "non_finit"}, "did you mean 'non_finite'"}}) {
    const CliResult result = Cli(words);
    EXPECT_EQ(result.code, 2) << hint;
    EXPECT_THAT(result.err, HasSubstr(hint));
    EXPECT_EQ(result.out, "");
  }
}

TEST_F(Commands, AnAlertHasTheKeysThatProgramsRelyOn) {
  const Json alert = RunJson(dir.path())["alerts"][0];
  for (const auto& [key, text] :
       {std::pair("rule", "non_finite"),
        {"severity", "critical"},
        {"run", "bad"},
        {"step", "2"},
        {"since_step", "2"},
        {"resolved_step", "null"},
        {"time", "1700000002"},
        {"message", "loss is NaN"},
        {"caused_by", "null"},
        {"series", R"([{"name":"loss","worker":null,"device":null,"mode":null,"label":null}])"}}) {
    EXPECT_EQ(alert[key], text) << key;
  }
  EXPECT_EQ(alert["id"].text().size(), 16);
  EXPECT_EQ(alert["context"]["last_good_step"], "1");
  EXPECT_THAT(alert["context"]["history"].Pluck("value"), ElementsAre("3", "2", "NaN"));
}

TEST_F(Commands, TheTextSaysWhatWhereWhenWhatToTryAndWhatCouldNotRun) {
  EXPECT_THAT(Cli({"run", bad}).out,
              AllOf(HasSubstr("CRITICAL non_finite at step 2\n  loss is NaN\n"),
                    HasSubstr("█▁×  3 → 2 → NaN"), HasSubstr("last good step 1"),
                    HasSubstr("try       Resume"), HasSubstr("Could not run"),
                    HasSubstr("--query-gpu"), HasSubstr("FAILED"), Not(HasSubstr("\x1b"))));
}

TEST_F(Commands, NamesFromDataStayTextEverywhere) {
  const std::string run = Log("odd", "=loss\x1b[2J\n\"\xff", {NAN});
  EXPECT_EQ(RunJson(run)["alerts"][0]["series"][0]["name"], "=loss\x1b[2J\n\"\xEF\xBF\xBD");
  for (const CliResult& result :
       {Cli({"run", run}), Cli({"inspect", run}), Cli({"query", run, "value"})}) {
    EXPECT_THAT(result.out, AllOf(HasSubstr("=loss\\x1b[2J"), Not(HasSubstr("\x1b"))));
  }
  EXPECT_THAT(Cli({"query", run, "value", "--format", "csv"}).out, HasSubstr(",\"'=loss"));
}

TEST_F(Commands, QueryPrintsTheKnownValuesInEachFormat) {
  EXPECT_EQ(Cli({"query", good, "mean(value, 3)", "--format", "csv"}).out,
            "run,name,worker,device,mode,label,step,time,value\n.,loss,,,,,2,1700000002,2\n");
  EXPECT_THAT(Cli({"query", good, "value > 2"}).out, ::testing::ContainsRegex("0 +true  loss"));
  EXPECT_EQ(Json::ParseLines(Cli({"query", bad, "value", "--format", "jsonl"}).out).at(2)["value"],
            "NaN");
  const CliResult none = Cli({"query", good, "value", "--name", "los"});
  EXPECT_EQ(none.code, 3);
  EXPECT_THAT(none.err, HasSubstr("nearest names are loss"));
}

TEST_F(Commands, EveryListedRuleIsExplainedAndEveryCommandHasHelp) {
  const std::vector<std::string> names =
      Json::Parse(Cli({"list", "--format", "json"}).out)["rules"].Pluck("name");
  ASSERT_THAT(names, Contains("vanishing_gradient"));
  for (const std::string& name : names) {
    EXPECT_THAT(Cli({"explain", name}).out,
                AllOf(HasSubstr("What to try"), HasSubstr("name: " + name)));
  }
  for (const std::string command :
       {"run", "inspect", "dump", "query", "check", "list", "explain"}) {
    EXPECT_THAT(Cli({"--help"}).out, HasSubstr("  " + command + " "));
    EXPECT_THAT(Cli({command, "--help"}).out, HasSubstr("Usage: rules " + command));
  }
  EXPECT_THAT(Cli({"--version"}).out, ::testing::MatchesRegex("trainrules [0-9.]+\n"));
}

TEST(Examples, TheDemoShowsAllThreeAlerts) {
  const Json report = RunJson(ProjectPath("examples/demo/config.yaml"));
  EXPECT_THAT(
      report["alerts"].Pluck("rule"),
      ::testing::UnorderedElementsAre("vanishing_gradient", "low_gpu_utilization", "non_finite"));
  EXPECT_EQ(RuleOf(report, "gradient_jump")["status"], "passed");
}

TEST(Examples, EveryReadyConfigJudgesTheDemoRun) {
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(ProjectPath("configs"))) {
    // That one judges only against another run, and is tested with the gates.
    if (entry.is_directory() || entry.path().filename() == "determinism.yaml") continue;
    const CliResult result =
        Cli({"run", "--config", entry.path(), ProjectPath("examples/demo/run")});
    EXPECT_EQ(result.code, 1) << entry.path();
    EXPECT_EQ(result.err, "");
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(Examples, EveryConfigInTheDocsIsValid) {
  constexpr std::string_view kOpening = "```yaml\n";
  const TempDir dir;
  size_t count = 0;
  for (const char* page : {"README.md", "docs/config.md", "docs/language.md",
                           "docs/writing-rules.md", "docs/outputs.md", "docs/watch.md"}) {
    const std::string text = ReadFile(ProjectPath(page));
    for (size_t at = 0; (at = text.find(kOpening, at)) != std::string::npos; ++count) {
      at += kOpening.size();
      const std::string yaml = text.substr(at, text.find("```", at) - at);
      const bool is_test = yaml.find("\ntests:") != std::string::npos;
      const CliResult result = Cli({is_test ? "test" : "check", dir.Write("c.yaml", yaml)});
      EXPECT_EQ(result.code, 0) << page << "\n" << result.err;
    }
  }
  EXPECT_GT(count, 2);
}

}  // namespace
}  // namespace trainrules::testing
