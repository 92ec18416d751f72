#include <gmock/gmock.h>

#include <random>

#include "tests/support/events.h"
#include "tests/support/harness.h"

// What the page is given. tests/browser checks what it makes of that.
namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr size_t kSizeLimit = 3'000'000;

class Html : public ::testing::Test {
 protected:
  // Runs the command with --html, and returns the page's data.
  Json Page(std::vector<std::string> words, int code) {
    words.insert(words.end(), {"--html", path});
    const CliResult result = Cli(words);
    EXPECT_EQ(result.code, code) << result.out << result.err;
    text = ReadFile(path);
    const size_t begin = text.find('{', text.find("id=\"data\""));
    return Json::Parse(text.substr(begin, text.find("</script>", begin) - begin));
  }

  static const Json& LineOf(const Json& page, std::string_view name, std::string_view shown) {
    for (const Json& line : page["runs"][0]["lines"].items()) {
      if (line["name"] == name && line["shown"] == shown) return line;
    }
    throw std::out_of_range("no line " + std::string(name));
  }

  template <typename Test>
  static std::vector<double> StepsWhere(const Json& line, const Test& test) {
    std::vector<double> steps;
    for (size_t i = 0; i < line["x"].size(); ++i) {
      if (test(line["y"][i].number())) steps.push_back(line["x"][i].number());
    }
    return steps;
  }

  static bool IsNan(double value) { return std::isnan(value); }

  TempDir dir;
  std::string path = dir.path() + "/out/report.html";
  std::string text;
};

TEST_F(Html, AMillionStepsTakeUnderThreeMegabytesAndKeepEverySpikeAndNan) {
  std::mt19937 random(7);
  std::uniform_real_distribution<double> noise(0.9, 1.1);
  std::string csv = "step,loss,grad_norm,lr,accuracy\n";
  std::vector<double> spikes;
  std::vector<double> nans;
  for (int step = 0; step < 1'000'000; ++step) {
    double loss = (1 + 3 / (1 + step / 5e4)) * noise(random);
    double norm = noise(random);
    // They come in pairs, closer than any bucket is wide.
    if (step % 10'000 == 5000 || step % 10'000 == 5050) {
      loss += 20 + step % 7;
      spikes.push_back(step);
    } else if (step % 20'000 == 700 || step % 20'000 == 703) {
      norm = std::nan("");
      nans.push_back(step);
    }
    csv += fmt::format("{},{:.7g},{:.7g},{:.4g},{:.4g}\n", step, loss, norm, 1e-3 - step * 1e-10,
                       0.5 * noise(random));
  }
  const Json page = Page({"run", dir.Write("metrics.csv", csv), "--fail-on", "never"}, 0);
  EXPECT_LT(text.size(), kSizeLimit);
  const Json& loss = LineOf(page, "loss", "value");
  EXPECT_EQ(loss["count"], "1000000");
  EXPECT_EQ(StepsWhere(loss, [](double y) { return y > 10; }), spikes);
  EXPECT_EQ(StepsWhere(LineOf(page, "grad_norm", "value"), IsNan), nans);
}

TEST_F(Html, ThousandsOfLayersFitAndTheOneWithANanIsAmongThem) {
  constexpr int kLayers = 3000;
  std::string csv = "step";
  for (int layer = 0; layer < kLayers; ++layer) csv += fmt::format(",grad_norm/fc{}", layer);
  for (int step = 0; step < 150; ++step) {
    csv += fmt::format("\n{}", step);
    for (int layer = 0; layer < kLayers; ++layer) {
      csv += layer == 2777 && step == 90 ? ",nan"
                                         : ",1." + std::to_string(10'000 + step * layer % 9973);
    }
  }
  const Json page = Page({"run", dir.Write("metrics.csv", csv + "\n"), "--fail-on", "never"}, 0);
  EXPECT_LT(text.size(), kSizeLimit);
  const Json& run = page["runs"][0];
  EXPECT_GT(run["lines"].size(), 500);
  EXPECT_THAT(StepsWhere(LineOf(page, "grad_norm/fc2777", "value"), IsNan), ElementsAre(90));
  const auto layers = std::ranges::count(run["lines"].Pluck("group"), "layer");
  EXPECT_EQ(run["lines_left_out"].number(), kLayers - layers);
}

TEST_F(Html, ASweepGetsChartsForItsFailingRunsOnAnyNumberOfThreads) {
  for (int run = 0; run < 30; ++run) {
    dir.Write(fmt::format("sweep/run_{}/events.out.tfevents.1", run),
              ScalarFile("loss", {3, 2, 1, run == 29 ? std::nan("") : 0.5}));
  }
  const Json page = Page({"run", dir.path() + "/sweep", "-j", "1"}, 1);
  EXPECT_EQ(page["runs_count"], "30");
  EXPECT_EQ(page["runs"].size(), 20);
  EXPECT_THAT(page["runs"].Pluck("name"), Contains("run_29"));
  const std::string first = text;
  Page({"run", dir.path() + "/sweep", "-j", "4"}, 1);
  EXPECT_TRUE(text == first);
}

TEST_F(Html, OfTooManyAlertsNoneIsShownWithoutItsCause) {
  for (int run = 0; run < 60; ++run) {
    dir.Write(fmt::format("sweep/run_{}/events.out.tfevents.1", run),
              ScalarFile("depth", {0, 1, 2, 3.0 + run}));
  }
  const std::string config = dir.Write("c.yaml", R"(
sources: [sweep]
packs: []
rules:
  - {name: cause, select: {name: depth}, when: value > 0}
  - {name: effect, select: {name: depth}, when: value > 1, severity: critical, caused_by: [cause]}
)");
  const Json page = Page({"run", config}, 1);
  EXPECT_EQ(page["alerts_count"], "120");
  std::map<std::string, int> counts;
  for (const Json& entry : page["alerts"].items()) ++counts[entry["alert"]["rule"].text()];
  EXPECT_THAT(counts, ElementsAre(std::pair("cause", 50), std::pair("effect", 50)));
}

TEST_F(Html, FollowsWhatARuleShowsFromTheFirstStep) {
  std::vector<double> values(100, 1);
  values.back() = 4;
  dir.Write("data/events.out.tfevents.1", ScalarFile("depth", values));
  const std::string config = dir.Write("c.yaml", R"(
sources: [data]
packs: []
rules: [{name: deep, select: {name: depth}, when: 2 * value > 5}]
)");
  const Json page = Page({"run", config}, 1);
  const Json& line = LineOf(page, "depth", "2 * value");
  EXPECT_EQ(line["rule"], "deep");
  ASSERT_EQ(line["y"].size(), 100);
  EXPECT_EQ(line["y"][0], "2");
  EXPECT_EQ(line["y"][99], "8");
}

TEST_F(Html, ATensorWithOneNanIsDrawnAsNan) {
  const std::vector<float> good = {3, 4};
  const std::vector<float> bad = {3, std::nanf("")};
  dir.Write("data/events.out.tfevents.1", VersionRecord() + TensorRecord("fc.weight", 0, good) +
                                              TensorRecord("fc.weight", 1, bad));
  const Json page = Page({"run", dir.path() + "/data"}, 1);
  EXPECT_EQ(LineOf(page, "fc.weight", "l2")["y"], R"([5,"NaN"])");
}

TEST_F(Html, AddsUpBatchesInTheConfusionMatrixButNotRoundsOnTheSameExamples) {
  const auto save = [](int64_t step, const std::vector<float>& labels,
                       const std::vector<float>& predictions) {
    return TensorRecord("labels", step, labels) + TensorRecord("predictions", step, predictions);
  };
  const auto run_of = [&](const std::string& records) {
    dir.Write("data/events.out.tfevents.1", ScalarFile("loss", {2, 1}) + records);
    return Page({"run", dir.path() + "/data"}, 0)["runs"][0];
  };
  const std::string first = save(0, {0, 1, 1}, {0, 0, 0});
  EXPECT_THAT(
      run_of(first + save(1, {1, 1, 0}, {1, 1, 1}))["confusion"]["classes"].Pluck("taken_for"),
      ElementsAre("[1,1]", "[2,2]"));
  EXPECT_THAT(
      run_of(first + save(1, {0, 1, 1}, {0, 1, 0}))["confusion"]["classes"].Pluck("taken_for"),
      ElementsAre("[1,0]", "[1,1]"));
  EXPECT_FALSE(run_of(save(0, {0.2F, 0.7F, 0.9F}, {0.3F, 0.6F, 0.8F})).Has("confusion"));
}

TEST_F(Html, ChangesNothingElseThatACommandPrints) {
  for (const auto& [command, target] :
       {std::pair("run", "examples/demo/config.yaml"),
        std::pair("run", "tests/fixtures/smdebug/xgboost"),
        std::pair("profile", "tests/fixtures/kineto"), std::pair("profile", "examples/demo/run")}) {
    const CliResult plain = Cli({command, ProjectPath(target), "--format", "json"});
    const CliResult with = Cli({command, ProjectPath(target), "--format", "json", "--html", path});
    EXPECT_EQ(with.code, plain.code) << target;
    EXPECT_EQ(with.out, plain.out) << target;
  }
}

TEST_F(Html, NamesCannotEndTheScript) {
  const std::string name = "loss</script><!--<img src=x onerror=alert(1)>";
  dir.Write("data/events.out.tfevents.1", ScalarFile(name, {2, std::nan("")}));
  const Json page = Page({"run", dir.path() + "/data"}, 1);
  EXPECT_EQ(LineOf(page, name, "value")["count"], "2");
  EXPECT_THAT(text, Not(HasSubstr("<img")));
}

TEST_F(Html, SaysWhyNothingWasJudged) {
  const Json page = Page({"run", dir.path() + "/missing"}, 3);
  EXPECT_EQ(page["verdict"], "not_judged");
  EXPECT_THAT(page["not_judged"][0].text(), HasSubstr("missing"));
}

TEST_F(Html, APageInTheRunsFolderIsNotReadAsALog) {
  dir.Write("out/train.log", "step 1 loss 2.0\nstep 2 loss 1.5\nstep 3 loss 1.2\nstep 4 loss 1\n");
  EXPECT_EQ(Page({"run", dir.path() + "/out"}, 0)["sources_count"], "1");
  const std::string first = text;
  Page({"run", dir.path() + "/out"}, 0);
  EXPECT_TRUE(text == first);
}

TEST_F(Html, NeverReplacesData) {
  const std::string csv = "step,loss\n1,2\n2,1\n";
  const std::string first = dir.Write("a.csv", csv);
  const CliResult result = Cli({"run", "--html", first, dir.Write("b.csv", csv)});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("would replace '" + first));
  EXPECT_EQ(ReadFile(first), csv);
}

TEST_F(Html, IsRefusedWithParts) {
  const CliResult result = Cli({"run", dir.path(), "--merge", dir.path(), "--html", path});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("parts hold no curves"));
}

TEST_F(Html, AFileThatCannotBeWrittenIsNoPass) {
  const std::string data = dir.Write("a.csv", "step,loss\n1,2\n2,1\n");
  const CliResult result = Cli({"run", data, "--html", data + "/report.html"});
  EXPECT_EQ(result.code, 3);
  EXPECT_THAT(result.err, HasSubstr(data + "/report.html: Not a directory"));
  EXPECT_THAT(result.out, HasSubstr("PASSED"));
}

}  // namespace
}  // namespace trainrules::testing
