#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.h"
#include "tests/support/tables.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(JsonLines, FlattensObjectsAndTakesBareNan) {
  const TempDir dir;
  dir.Write("log.txt",
            R"({"step": 1, "train": {"loss": 2, "l\u00e9": -Infinity}, "ok": true, "ids": [1, 2]}
{"train": {"loss": NaN}, "step": 2, "note": "a \"}\" b", "acc": null}
)");
  EXPECT_THAT(PointsOf(dir.path()),
              ElementsAre("train/loss@1=2", "train/lé@1=-inf", "train/loss@2=nan"));
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@2"));
}

TEST(JsonLines, ARowWithoutAStepIsAtTheStepBefore) {
  const TempDir dir;
  dir.Write("log.jsonl", "{\"iter\": 7, \"loss\": 2}\n{\"val_loss\": 3}\n");
  EXPECT_THAT(PointsOf(dir.path()), ElementsAre("loss@7=2", "val_loss@7=3"));
}

TEST(JsonLines, MmengineValidationIsNoRestart) {
  const TempDir dir;
  dir.Write("scalars.json", R"({"loss": 2, "epoch": 1, "iter": 50, "step": 50}
{"val_loss": NaN, "step": 1}
)");
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@50"));
}

TEST(JsonLines, FilesAsPeopleSaveThemGiveTheCleanResult) {
  const std::string first = R"({"step": 1, "loss": 2.5})";
  const std::string second = R"({"step": 2, "loss": 0.125})";
  const std::vector<std::string> texts = {
      "\xEF\xBB\xBF" + first + "\r\n\r\n" + second,
      AsUtf16(first + "\r\n" + second + "\r\n"),
      first + second + "\n",
      "  " + first + ",\n// resumed\n" + second + " \n",
      "[" + first + ", " + second + "]",
      "[\n" + first + ",\n" + second + ",\n]\n",
      first + "\n" + R"({"step": "2", "loss": "0.125"})" + "\n"};
  for (const std::string& text : texts) {
    const TempDir dir;
    dir.Write("log.jsonl", text);
    EXPECT_THAT(PointsOf(dir.path()), ElementsAre("loss@1=2.5", "loss@2=0.125")) << text;
    EXPECT_THAT(ProblemsOf(dir.path()), IsEmpty()) << text;
  }
}

TEST(JsonLines, SkipsABrokenLineAndNamesIt) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"({"step": 2, "lo)", "it ends inside a record"},
      {R"({"step": 2, "loss": oops})", "expected a value at `oops}`"},
      {R"({"step": 2, "loss": )" + std::string(100'000, '['), "at most 64 levels of nesting"}};
  for (const auto& [line, message] : cases) {
    const TempDir dir;
    dir.Write("log.jsonl",
              "{\"step\": 1, \"loss\": 2}\n" + line + "\n{\"step\": 3, \"loss\": 1}\n");
    EXPECT_THAT(PointsOf(dir.path()), ElementsAre("loss@1=2", "loss@3=1"));
    EXPECT_THAT(ProblemsOf(dir.path()), ElementsAre(HasSubstr(message)));
    EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("damaged_input@1"));
  }
}

TEST(JsonLines, AnUnfinishedLastLineIsOnlyANote) {
  const TempDir dir;
  dir.Write("log.jsonl", "{\"step\": 1, \"loss\": 2}\n{\"step\": 2, \"loss\": 1.");
  EXPECT_THAT(PointsOf(dir.path()), ElementsAre("loss@1=2"));
  EXPECT_THAT(ProblemsOf(dir.path()), ElementsAre(HasSubstr("unfinished")));
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), IsEmpty());
}

TEST(JsonLines, LeavesConfigsAndDataSetsAlone) {
  const TempDir dir;
  dir.Write("config.json", "{\n  \"steps\": 10,\n  \"lr\": 0.1\n}\n");
  dir.Write("summary.json", R"({"epoch": 3, "loss": NaN})");
  dir.Write("recipes.jsonl", "{\"step\": 1, \"loss\": \"of water\", \"grams\": NaN}\n");
  dir.Write("prompts.json", R"([{"id": 1, "text": "loss", "score": NaN}])");
  EXPECT_THAT(PointsOf(dir.path()), IsEmpty());
  EXPECT_THAT(PointsOf(dir.path() + "/summary.json"), ElementsAre("loss@3=nan"));
}

// As the Trainer writes it, with a loss at each step from 1.
std::string State(const std::vector<std::string>& losses, std::string_view more = "") {
  std::string text = "{\n  \"best_metric\": null,\n  \"global_step\": 9,\n  \"log_history\": [";
  for (size_t i = 0; i < losses.size(); ++i) {
    text += fmt::format("{}\n    {{\n      \"loss\": {},\n      \"step\": {}\n    }}",
                        i == 0 ? "" : ",", losses[i], i + 1);
  }
  return text.append(more) + "\n  ],\n  \"max_steps\": 9\n}\n";
}

double SamplesJudged(const std::string& target) {
  const Json report = RunJson(target);
  EXPECT_EQ(report["runs"].size(), 1);
  return report["runs"][0]["samples"].number();
}

TEST(TrainerState, JudgesEachEntryOnceThoughEveryCheckpointRepeatsIt) {
  const TempDir dir;
  dir.Write("checkpoint-2/trainer_state.json", State({"3", "2"}));
  dir.Write("checkpoint-10/trainer_state.json", State({"3", "2", "NaN"}));
  dir.Write("trainer_state.json", State({"3", "2", "NaN", "NaN"}));
  EXPECT_EQ(SamplesJudged(dir.path()), 4);
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@3"));
  EXPECT_EQ(PointsOf(dir.path()).size(), 9);
}

TEST(TrainerState, AHistoryThatPartsFromTheOneBeforeIsARestart) {
  const TempDir dir;
  dir.Write("checkpoint-3/trainer_state.json", State({"3", "2", "NaN"}));
  dir.Write("checkpoint-4/trainer_state.json", State({"3", "2.5", "2", "1"}));
  EXPECT_EQ(SamplesJudged(dir.path()), 6);
  EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@3"));
}

TEST(TrainerState, ACopyThatIsCutOffLosesAndRepeatsNothing) {
  const TempDir dir;
  const std::string second = State({"4", "3", "2"});
  dir.Write("checkpoint-2/trainer_state.json", State({"4", "3"}));
  dir.Write("checkpoint-3/trainer_state.json", second.substr(0, second.find("\"loss\": 3")));
  dir.Write("checkpoint-4/trainer_state.json", State({"4", "3", "2", "1"}));
  EXPECT_EQ(SamplesJudged(dir.path()), 4);
  EXPECT_THAT(ProblemsOf(dir.path()), ElementsAre(HasSubstr("unfinished")));
}

TEST(TrainerState, TheSummaryIsNoTrainingPoint) {
  const TempDir dir;
  dir.Write("trainer_state.json",
            State({"3", "2"}, R"(, {"step": 2, "total_flos": 1e9, "train_loss": 2.5,
                                   "train_runtime": 4, "train_samples_per_second": 8})"));
  EXPECT_THAT(PointsOf(dir.path()), Contains("train_loss@2=2.5"));
  EXPECT_THAT(SeriesOf(dir.path()), Contains("train_loss [summary] train: summaries"));
}

}  // namespace
}  // namespace trainrules::testing
