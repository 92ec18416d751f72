#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/events.h"
#include "tests/support/harness.h"
#include "tests/support/outside_program.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const std::string kName =
    "::error::</failure>|[a](b) @team 100%\x01\xFF\xEF\xBF\xBF\n::warning::loss";

class CiReports : public ::testing::Test {
 protected:
  CiReports() {
    dir.Write("run/events.out.tfevents.1", ScalarFile(kName, {3, 2, NAN}));
    config = dir.Write("c.yaml", R"(
sources: [run]
rules:
  - {name: low, select: {name: "*"}, when: value < 0}
  - {name: noted, select: {name: "*"}, when: value > 2, severity: info, message: "{name}"}
  - {name: accepted, select: {name: "*"}, when: value > 2}
  - {name: needed, select: {name: absent}, when: value > 0}
waivers: [{rule: accepted, reason: known, expires: 2999-01-01}])");
  }

  TempDir dir;
  std::string config;
  std::string file = dir.path() + "/out/report";
};

TEST_F(CiReports, JunitIsWellFormedAndNeverPassesARuleWithoutData) {
  EXPECT_EQ(Cli({"run", config, "--junit", file}).code, 1);
  OutsideProgram parser({"python3", "-c", R"py(
import sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.argv[1]).find("testsuite")
for case in suite:
    print(case.get("name"), *[child.tag for child in case], end=";")
assert int(suite.get("skipped")) == len(suite.findall("*/skipped"))
assert "</failure>|[a](b)" in suite.find("*/failure").text)py",
                         file});
  EXPECT_EQ(parser.Wait(), 0) << parser.output();
  EXPECT_THAT(parser.output(),
              AllOf(HasSubstr(";non_finite failure;"), HasSubstr(";low;"),
                    HasSubstr(";noted system-out;"), HasSubstr(";accepted skipped;"),
                    HasSubstr(";needed error;"), HasSubstr(";dead_relu skipped;")));
}

TEST_F(CiReports, JunitHasAnErrorWhereNothingWasRead) {
  EXPECT_EQ(Cli({"run", dir.path() + "/absent", "--junit", file}).code, 3);
  EXPECT_THAT(ReadFile(file), HasSubstr(R"(name="the data could be judged" time="0"><error)"));
}

TEST_F(CiReports, MarkdownPutsTheFailureFirstAndKeepsNamesText) {
  Cli({"run", config, "--markdown", file});
  const std::string text = ReadFile(file);
  EXPECT_THAT(text, StartsWith("## ❌ Training failed"));
  EXPECT_LT(text.find("**non_finite at step 2**"), text.find("**accepted at step 0**"));
  for (const char* markup : {"</failure>", "[a](b)", "@team", ">|", "\x01"}) {
    EXPECT_THAT(text, Not(HasSubstr(markup)));
  }
}

TEST_F(CiReports, OnlyOurOwnCommandsReachTheRunner) {
  dir.Write("out/report", "earlier\n");
  setenv("GITHUB_STEP_SUMMARY", file.c_str(), 1);
  const CliResult result = Cli({"run", config, "--github"});
  const CliResult as_json = Cli({"run", config, "--github", "--format", "json"});
  unsetenv("GITHUB_STEP_SUMMARY");
  EXPECT_THAT(ReadFile(file), StartsWith("earlier\n## "));

  const std::string start = "::stop-commands::";
  ASSERT_THAT(result.out, StartsWith(start));
  const std::string resume =
      "\n::" + result.out.substr(start.size(), result.out.find('\n') - start.size()) + "::\n";
  const std::string commands = result.out.substr(result.out.find(resume) + resume.size());
  EXPECT_EQ(std::ranges::count(commands, '\n'), 4) << commands;
  EXPECT_THAT(commands, AllOf(HasSubstr("\n::error title=non_finite at step 2::"),
                              HasSubstr("100%25"), HasSubstr("\n::notice title=accepted")));
  EXPECT_EQ(Json::Parse(as_json.out)["verdict"], "failed");
  EXPECT_THAT(as_json.err, HasSubstr(commands));
}

TEST_F(CiReports, AReportThatCannotBeWrittenIsNoPass) {
  dir.Write("good/events.out.tfevents.1", ScalarFile("loss", {3, 2, 1}));
  const CliResult result = Cli({"run", dir.path() + "/good", "--junit", config + "/junit.xml"});
  EXPECT_EQ(result.code, 3);
  EXPECT_THAT(result.err, HasSubstr("cannot write " + config + "/junit.xml"));
}

}  // namespace
}  // namespace trainrules::testing
