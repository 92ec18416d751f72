#include <gmock/gmock.h>

#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class SourceOptions : public ::testing::Test {
 protected:
  CliResult Run(std::vector<std::string> words) const {
    words.insert(words.begin(), {"run", log, "--format", "json"});
    return Cli(words);
  }
  CliResult WithSources(const std::string& sources, std::vector<std::string> words = {}) const {
    words.insert(words.end(), {"--config", dir.Write("c.yaml", "sources: " + sources)});
    return Run(words);
  }
  static std::vector<std::string> Alerts(const CliResult& result) {
    return AlertsOf(Json::Parse(result.out));
  }

  TempDir dir;
  std::string log = dir.Write("new.log", "#4 0.5\n#5 nan\n");
  std::string pattern = R"(#(?<step>\d+) (?<loss>\S+))";
};

TEST_F(SourceOptions, APatternCanBeAFlag) {
  EXPECT_THAT(Alerts(Run({"--pattern", pattern})), ElementsAre("non_finite@5"));
  for (const char* wrong : {"(?<loss>", "loss (\\S+)"}) {
    const CliResult result = Run({"--pattern", wrong});
    EXPECT_EQ(result.code, 2) << wrong;
    EXPECT_THAT(result.err, HasSubstr("--pattern"));
  }
}

TEST_F(SourceOptions, OfTheOnlySourceOrOfTheSamePathApplyToNamedData) {
  for (const std::string& sources : {"[{path: old.log, pattern: '" + pattern + "'}]",
                                     "[other, {path: new.log, pattern: '" + pattern + "'}]"}) {
    const CliResult result = WithSources(sources);
    EXPECT_THAT(Alerts(result), ElementsAre("non_finite@5")) << sources;
    EXPECT_EQ(result.err, "");
  }
}

TEST_F(SourceOptions, OfSeveralOtherSourcesAreNamedInAWarning) {
  const std::string sources = "[{path: a, step: n}, {path: b, pattern: '" + pattern + "'}]";
  EXPECT_THAT(WithSources(sources).err, HasSubstr("give --step, --pattern"));
  EXPECT_EQ(WithSources(sources, {"--step", "n", "--pattern", pattern}).err, "");
}

}  // namespace
}  // namespace trainrules::testing
