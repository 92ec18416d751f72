// Checkpoints as their real producers write them: see tests/fixtures/make_checkpoints.py.

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <set>
#include <sstream>

#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string Fixture(const std::string& path) {
  return ProjectPath("tests/fixtures/checkpoints/" + path);
}

TEST(Checkpoint, StatisticsAgreeWithNumpy) {
  std::map<std::string, Json> by_name;
  for (const Json& line : Dump(Fixture("values"))) by_name.emplace(line["name"].text(), line);
  std::istringstream expected(ReadFile(Fixture("values.txt")));
  std::set<std::string> names;
  std::string name, step, statistic;
  for (double value = 0; expected >> name >> step >> statistic >> value;) {
    ASSERT_TRUE(by_name.contains(name)) << name;
    EXPECT_NEAR(by_name[name][statistic].number(), value, 1e-6 * (1 + std::abs(value)))
        << name << " " << statistic;
    names.insert(name);
  }
  EXPECT_EQ(names.size(), by_name.size());
  EXPECT_EQ(by_name["zip.transposed"]["shape"], "[8,6]");
  EXPECT_EQ(by_name["zip.float8"]["dtype"], "float8_e4m3fn");
  for (const char* single : {"zip.element", "legacy.element", "safe.element", "deflated.one"}) {
    EXPECT_EQ(by_name[single]["value"].number(), by_name[single]["min"].number()) << single;
  }
  EXPECT_EQ(Cli({"dump", Fixture("values")}).err, "");
}

TEST(Checkpoint, NamesTheFirstBadStepAndTheLastGoodOne) {
  const Json report = RunJson(Fixture("diverged"));
  ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@100"));
  const Json& alert = report["alerts"][0];
  EXPECT_EQ(alert["run"], ".");
  EXPECT_EQ(alert["series"][0]["name"], "state.0.exp_avg_sq");
  EXPECT_EQ(alert["context"]["last_good_step"], "50");
  EXPECT_THAT(report["problems"].items(), IsEmpty());
}

TEST(Checkpoint, OneFolderOrTheFinalModelCanBeJudgedAlone) {
  EXPECT_EQ(Cli({"run", Fixture("diverged/checkpoint-50")}).code, 0);
  EXPECT_THAT(AlertsOf(RunJson(Fixture("diverged/checkpoint-150"))), ElementsAre("non_finite@150"));

  const TempDir dir;
  dir.Write("checkpoint-50/model.safetensors",
            ReadFile(Fixture("diverged/checkpoint-50/model.safetensors")));
  dir.Write("model.safetensors", ReadFile(Fixture("diverged/model.safetensors")));
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@null"));
}

TEST(Checkpoint, InfinitiesInLightningsCallbacksAndInMasksAreHealthy) {
  const std::vector<Json> masks = Dump(Fixture("lightning"), "state_dict.attn_bias");
  std::vector<std::string> steps;
  for (const Json& mask : masks) {
    EXPECT_EQ(mask["inf_count"], "1");
    steps.push_back(mask["step"].text());
  }
  // The last is last.ckpt, whose step is inside it.
  EXPECT_THAT(steps, ElementsAre("5", "10", "10"));
  const Json report = RunJson(Fixture("lightning"));
  EXPECT_THAT(AlertsOf(report), IsEmpty());
  EXPECT_EQ(RuleOf(report, "non_finite")["status"], "passed");
  EXPECT_THAT(report["sources"].Pluck("run"), ElementsAre("."));
}

TEST(Checkpoint, TensorsThatCannotBeReadAreNamedWithoutAnAlert) {
  const Json report = RunJson(Fixture("unsupported.pt"));
  EXPECT_THAT(AlertsOf(report), IsEmpty());
  EXPECT_THAT(report["problems"].Pluck("message"),
              ElementsAre(AllOf(HasSubstr("4 tensors not read"), HasSubstr("'sparse' is sparse"),
                                HasSubstr("'meta' is a meta tensor"), HasSubstr("'complex' has"),
                                HasSubstr("'array' is a pickled NumPy array"))));
}

TEST(Checkpoint, ArraysWithoutAStepCountOnlyWhenNamed) {
  const TempDir dir;
  std::string array = ReadFile(Fixture("values/lone.big.npy"));
  array.replace(array.size() - 8, 2, "\x7F\xF8");
  const std::string path = dir.Write("data/sample_12.npy", array);
  dir.Write("data/train_7.pt", ReadFile(Fixture("values/zip.pt")));
  dir.Write("anything.pt", ReadFile(Fixture("values/module.pt")));

  EXPECT_EQ(Cli({"run", dir.path()}).code, 0);
  const Json inventory = Json::Parse(Cli({"inspect", dir.path(), "--format", "json"}).out);
  EXPECT_THAT(inventory["skipped"].Pluck("reason"),
              ElementsAre(HasSubstr("data set"), HasSubstr("data set")));
  EXPECT_EQ(Dump(dir.path(), "sample_12").size(), 1);
  EXPECT_THAT(AlertsOf(RunJson(path)), ElementsAre("non_finite@null"));

  dir.Write("activations_step_30.npy", array);
  const Json report = RunJson(dir.path());
  ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@30"));
  EXPECT_EQ(report["alerts"][0]["series"][0]["name"], "activations");
}

TEST(Checkpoint, ResultsDoNotDependOnHowBytesArriveOrOnThreads) {
  for (const char* folder : {"diverged", "lightning", "values/legacy.pt", "values/deflated.npz",
                             "values/stored.npz", "values/lone.big.npy", "values/repacked.pt"}) {
    const std::string path = Fixture(folder);
    const std::string dump = DumpWhen(path, {});
    const std::string report = ReportWhen(path, {});
    ASSERT_THAT(dump, HasSubstr("\"l2\""));
    for (const Arrival& arrival : {Arrival{1, 1}, Arrival{4, 0}, Arrival{3, 700}}) {
      EXPECT_EQ(DumpWhen(path, arrival), dump) << folder;
      EXPECT_EQ(ReportWhen(path, arrival), report) << folder;
    }
  }
}

class EachLayout : public ::testing::TestWithParam<std::string> {};

TEST_P(EachLayout, IsReportedWhereverItIsCutOff) {
  const std::string whole = ReadFile(Fixture("values/" + GetParam()));
  const TempDir dir;
  dir.Write("checkpoint-1/good.pt", ReadFile(Fixture("values/protocol5.pt")));
  for (size_t size = whole.size() - 1; size > 50; size = size * 2 / 3) {
    dir.Write("checkpoint-2/" + GetParam(), whole.substr(0, size));
    const Json report = RunJson(dir.path());
    EXPECT_THAT(AlertsOf(report), ElementsAre("damaged_input@2")) << size;
    EXPECT_THAT(report["problems"].Pluck("message"), ElementsAre(HasSubstr("cut off"))) << size;
  }
  EXPECT_EQ(ReportWhen(dir.path(), {2, 5}), ReportWhen(dir.path(), {}));
}

INSTANTIATE_TEST_SUITE_P(Checkpoint, EachLayout,
                         ::testing::Values("zip.pt", "legacy.pt", "safe.safetensors", "stored.npz",
                                           "deflated.npz", "lone.big.npy"));

TEST(Checkpoint, ARuinedSaveOfAModelIsNotTakenForADataSet) {
  const TempDir dir;
  const std::string model = ReadFile(Fixture("values/module.pt"));
  dir.Write("G_100.pth", model);
  dir.Write("G_200.pth", model.substr(0, 900));
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("damaged_input@200"));
}

TEST(Checkpoint, TwoModelsInOneFolderAreNoRestartOfOneAnother) {
  const TempDir dir;
  const std::string good = ReadFile(Fixture("diverged/checkpoint-50/model.safetensors"));
  dir.Write("G_9.safetensors", good);
  dir.Write("G_10.safetensors", good);
  dir.Write("G_20.safetensors", good);
  dir.Write("D_9.safetensors", good);
  dir.Write("D_20.safetensors", ReadFile(Fixture("diverged/model.safetensors")));
  const Json report = RunJson(dir.path());
  ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@20"));
  EXPECT_EQ(report["alerts"][0]["context"]["last_good_step"], "9");
}

TEST(Checkpoint, AnEmptyFileIsDamage) {
  const TempDir dir;
  dir.Write("checkpoint-1/model.pt", ReadFile(Fixture("values/module.pt")));
  dir.Write("checkpoint-2/model.pt", "");
  EXPECT_THAT(RunJson(dir.path())["problems"].Pluck("message"), ElementsAre("the file is empty"));
}

TEST(Checkpoint, OtherFormatsAndMissingShardsAreNotedWithoutAnAlert) {
  const TempDir dir;
  const std::string torch_file = ReadFile(Fixture("values/protocol5.pt"));
  dir.Write("step_5/__0_0.distcp", torch_file + torch_file);
  dir.Write("step_5/__1_0.distcp", torch_file + torch_file);
  dir.Write("step_5/flax.ckpt", std::string(100, 'x'));
  dir.Write("step_5/model.pt.tmp", torch_file.substr(0, 500));
  for (const char* name :
       {"model-00001-of-00003.safetensors", "model-00003-of-00003.safetensors"}) {
    dir.Write(name, ReadFile(Fixture("diverged/checkpoint-50/model.safetensors")));
  }
  const Json report = RunJson(dir.path());
  EXPECT_THAT(AlertsOf(report), IsEmpty());
  EXPECT_THAT(report["problems"].Pluck("message"),
              ElementsAre("the shard model-00002-of-00003.safetensors is missing",
                          HasSubstr("torch.distributed.checkpoint"), HasSubstr("another format")));
}

TEST(Checkpoint, AWrongChecksumIsDamageAndNoNan) {
  for (const auto& [file, member, distance] :
       {std::tuple("zip.pt", "data/0", 160), std::tuple("stored.npz", "stored.big.npy", 180),
        std::tuple("deflated.npz", "deflated.big.npy", 130)}) {
    std::string bytes = ReadFile(Fixture(std::string("values/") + file));
    bytes.replace(bytes.find(member) + distance, 8, 8, '\xFF');
    const TempDir dir;
    const Json report = RunJson(dir.Write(file, bytes));
    EXPECT_THAT(AlertsOf(report), ElementsAre("damaged_input@null")) << file;
    EXPECT_THAT(report["problems"].Pluck("message"),
                AllOf(Contains(HasSubstr("is lost")), Not(Contains(HasSubstr("cut off")))));
  }
}

}  // namespace
}  // namespace trainrules::testing
