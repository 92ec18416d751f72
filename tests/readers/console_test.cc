#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/harness.h"
#include "tests/support/text_logs.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Each sample as "name/mode/worker@step=value", without the parts that are not set.
std::string Samples(const std::string& target, const std::string& name = "") {
  std::string text;
  for (const Json& line : Dump(target, name)) {
    text += (text.empty() ? "" : ", ") + line["name"].text();
    for (const char* part : {"mode", "worker"}) {
      if (line.Has(part) && line[part] != "null") text += "/" + line[part].text();
    }
    text += fmt::format("@{}={:g}", line["step"].text(), line["value"].number());
  }
  return text;
}

struct Example {
  const char* title;
  std::string_view log;
  std::string_view samples;
};

void PrintTo(const Example& example, std::ostream* out) { *out << example.title; }

class ConsoleExample : public ::testing::TestWithParam<Example> {};

TEST_P(ConsoleExample, GivesItsSamplesHoweverItIsSavedOrSplit) {
  const TempDir dir;
  const std::string_view log = GetParam().log;
  for (const std::string& path :
       {dir.Write("a.log", log), dir.Write("b.log", AsPowerShellSaves(log)),
        dir.Write("c.log.gz", Gzipped(log))}) {
    EXPECT_EQ(Samples(path), GetParam().samples) << path;
    EXPECT_TRUE(ReadsTheSameInAnySplit(path)) << path;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Trainers, ConsoleExample,
    ::testing::Values(
        Example{
            "Megatron",
            "n-1:   initial_loss_scale ........ 65536\n"
            "n-1:  iteration   10/  900 | lm loss: 9.5E+00 | grad norm: nan |"
            " number of nan iterations:   0 |\n"
            "n-1:  validation loss at iteration 10 | lm loss value: 9.25E+00 |\n"
            "n-1:  validation loss at the end of training for test data | lm loss value: 9.125 |\n",
            "lm loss/n-1@10=9.5, grad norm/n-1@10=nan, number of nan iterations/n-1@10=0, "
            "lm loss value/eval/n-1@10=9.25, lm loss value/eval/n-1@10=9.125"},
        Example{"Torchtitan",
                "[rank0]:[titan] 2026-03-01 08:00:00,250 - root - INFO - \x1B[31mstep:  5  "
                "\x1B[32mloss:  7.25  \x1B[34mtps: 2,280  mfu: N/A\x1B[39m\n"
                "[rank1]:[titan] 2026-03-01 08:00:00,250 - root - INFO - step:  5  loss: -1.00000  "
                "tps: 90\n",
                "loss/rank_0@5=7.25, tps/rank_0@5=2280, tps/rank_1@5=90"},
        Example{
            "NanoGpt",
            "max_iters = 5000\nlearning_rate = 1e-3 # small\n"
            "step 0: train loss 4.25, val loss 4.5\niter 0: loss 4.125, time 85.5ms, mfu -100.00%\n"
            "step:1/62 train_loss:3.5 step_avg:nanms\n",
            "train loss/train@0=4.25, val loss/eval@0=4.5, loss@0=4.125, time@0=85.5, "
            "train_loss/train@1=3.5"},
        Example{"Fairseq",
                "[2022-08-04 15:18:38,274][train_inner][INFO] - {\"epoch\": 16, \"update\": 15.5, "
                "\"loss\": \"1.875\", \"num_updates\": \"1e+06\"}\n"
                "NOTE: gradient overflow detected, ignoring gradient, setting loss scale to: 8.0\n",
                "loss@1000000=1.875"},
        Example{"HuggingFace",
                " 33%|###   | 10/30 [00:08<00:16,  1.2it/s]\r      \r"
                "{'loss': 2.375, 'grad_norm': 1.5, 'epoch': 0.33}\n"
                "{'eval_loss': 2.125, 'epoch': 0.33}\n"
                " 67%|##### | 20/30 [00:16<00:08,  1.2it/s]\r{'loss': 0.0, 'grad_norm': nan, "
                "'epoch': 0.67}\n"
                "{'train_runtime': 24.5, 'train_loss': 1.125, 'epoch': 0.67}\n",
                "loss@1=2.375, grad_norm@1=1.5, eval_loss/eval@1=2.125, loss@2=0, grad_norm@2=nan, "
                "train_runtime/train@2=24.5, train_loss/train@2=1.125"},
        Example{
            "KerasWithEvaluationAtTheEnd",
            "Epoch 1/2\n 5/10 [==>...] - loss: 2.25\b\b\r10/10 [=====] - 3s 20ms/step - loss: 1.5\n"
            "Epoch 1: val_loss improved from inf to 0.5, saving model\n"
            "Epoch 2/2\n10/10 [=====] - loss: 1.25\n4/4 [=====] - loss: 3.5\n",
            "loss@5=2.25, loss@10=1.5, loss@20=1.25, loss/eval@20=3.5"},
        Example{
            "EvaluationLoopAndItsSummary",
            "Epoch: [0]  [ 0/50]  loss: 6.5 (6.5)\nTest:  [0/3]  loss: 1.5 (1.5)\n* loss 1.375\n"
            "Epoch: [1]  [ 0/50]  loss: 6.25 (6.25)\n",
            "loss@0=6.5, loss/eval@0=1.5, loss/eval@0=1.375, loss@50=6.25"},
        Example{"PhaseAtTheStartOfALine",
                "Epoch 3/24\ntrain Loss: 0.625 Acc: 0.5\nval Loss: 0.125 Acc: 0.75\n",
                "train Loss/train@3=0.625, Acc@3=0.5, val Loss/eval@3=0.125, Acc/eval@3=0.75"},
        Example{"Boosting", "[0]\ttrain-logloss:0.625\n[50]\ttrain-logloss:0.375\n",
                "train-logloss/train@0=0.625, train-logloss/train@50=0.375"},
        Example{"SlurmLabelsAndTensors",
                "0: step=1 loss=tensor(0.625, device='cuda:0')\n1: step=1 loss=-inf\n",
                "loss/rank_0@1=0.625, loss/rank_1@1=-inf"},
        Example{"PrintedTensors",
                "epoch 1 loss tensor(0.625, device='cuda:0', grad_fn=<NllLossBackward0>)\n"
                "epoch 2 loss tensor(nan, grad_fn=<NllLossBackward0>)\n",
                "loss@1=0.625, loss@2=nan"},
        Example{"ValueAfterItsCounter",
                "Loss at step 10: 0.625\nValidation loss after step 10: nan\nSaved at step 10: 2 "
                "files\n",
                "Loss@10=0.625, Validation loss/eval@10=nan"},
        Example{"LightGbm", "[1]\ttraining's logloss: 0.625\tvalid_1's logloss: 0.75\n",
                "training's logloss/train@1=0.625, valid_1's logloss/eval@1=0.75"},
        Example{"AdviceAndSourceAreNoReadings",
                "Namespace(lr=0.1, loss_scale=1.0, resume=None, name='a')\nstep 1 loss 2.5\n"
                "UserWarning: if loss: nan appears, use fp32\n    loss = 0.5 * (a + b)\n"
                "best val loss: inf\nstep 2 loss 2.25\n",
                "loss@1=2.5, loss@2=2.25"}));

TEST(Console, ANanAlertsAtItsStepWithTheLinesTime) {
  const TempDir dir;
  const Json report = RunJson(dir.Write("train.log",
                                        "2026-03-01T08:00:00Z step 10 loss 2.5\n"
                                        "2026-03-01T08:00:30Z step 20 loss nan\n"));
  ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@20"));
  EXPECT_EQ(report["alerts"][0]["time"].number(), 1772352030);
}

TEST(Console, FullWidthPunctuationIsRead) {
  const TempDir dir;
  EXPECT_EQ(Samples(dir.Write("train.log", "step\uFF1A3\uFF0Closs\uFF1A0.625\n")), "loss@3=0.625");
}

TEST(Console, ARedrawnBarCountsOnce) {
  const TempDir dir;
  const std::string log =
      dir.Write("train.log",
                "Epoch 0:   0%|  | 0/4 [00:00<?, loss=nan]\r"
                "Epoch 0:  25%|# | 1/4 [00:01<00:03, loss=1.25, val_loss=2.25]\r"
                "Epoch 0:  25%|# | 1/4 [00:01<00:03, loss=1.25, val_loss=2.25]\r"
                "Epoch 0:  50%|##| 2/4 [00:02<00:02, loss=1.25, val_loss=2.25]\n");
  const Json series = Json::Parse(Cli({"inspect", log, "--format", "json"}).out)["series"];
  EXPECT_THAT(series.Pluck("name"), ElementsAre("loss", "val_loss"));
  EXPECT_THAT(series.Pluck("points"), ElementsAre("2", "1"));
}

TEST(Console, ACutOffOrGarbledNumberIsNamedAndNotRead) {
  const TempDir dir;
  const std::string log = dir.Write("a.log", "step 1 loss 2.625\nstep 2 loss 0,25\nstep 3 loss 2.");
  EXPECT_EQ(Samples(log), "loss@1=2.625");
  EXPECT_THAT(ProblemsIn(log), ElementsAre("line 2: '0,25' for loss is not a number",
                                           HasSubstr("the last line is unfinished")));
  EXPECT_THAT(AlertsOf(RunJson(log)), IsEmpty());
}

TEST(Console, CodeAndProseAreNeverLogs) {
  std::string lines;
  for (int step = 0; step < 20; ++step) lines += fmt::format("step {} loss nan\n", step);
  const TempDir dir;
  for (const char* name : {"README.md", "README_old.txt", "train.py", "docs/guide.rst"}) {
    EXPECT_THAT(Dump(dir.Write(name, lines)), IsEmpty()) << name;
  }
  dir.Write("launch", "#!/bin/sh\n" + lines);
  dir.Write("ideas.txt",
            "What a bad run prints:\nstep 7 loss nan\nLower the rate.\nThen\ntry again.\n");
  dir.Write("out.txt", lines);
  EXPECT_THAT(RunJson(dir.path())["sources"].Pluck("path"), ElementsAre(HasSubstr("out.txt")));
}

TEST(Console, MetricsAreFoundAfterMuchElse) {
  std::string log;
  while (log.size() < (1 << 20)) log += "Collecting a package from the index\n";
  const TempDir dir;
  dir.Write("slurm-7.out", log + "step 3 loss 0.625\n");
  EXPECT_EQ(Samples(dir.path()), "loss@3=0.625");
}

TEST(Console, ALinePastTheLimitIsSkippedAndNamed) {
  const TempDir dir;
  const std::string wide = dir.Write(
      "a.log", "step 1 loss 0.625\n" + std::string(17 << 20, 'x') + "\nstep 2 loss 0.5\n");
  EXPECT_EQ(Samples(wide), "loss@1=0.625, loss@2=0.5");
  EXPECT_THAT(ProblemsIn(wide), ElementsAre("line 2 is longer than 16 MiB and was skipped"));
}

TEST(Console, ALineOfTooManyKeysIsDamage) {
  std::string line = "step 2 loss 0.375";
  for (int key = 0; key < 50'000; ++key) line += " a=1";
  const TempDir dir;
  const std::string log = dir.Write("a.log", "step 1 loss 0.625\n" + line + "\n");
  EXPECT_THAT(ProblemsIn(log), ElementsAre(HasSubstr("line 2: it has over 50,000 keys")));
  EXPECT_THAT(AlertsOf(RunJson(log)), ElementsAre(HasSubstr("damaged_input")));
}

TEST(Console, APlainLogsNamesHaveTheirMeanings) {
  const TempDir dir;
  const std::string log = dir.Write(
      "a.log", "step 1 | reduced_train_loss: 2.625 | lm loss PPL: 13.5 | tok/sec: 90 | dt: 31ms\n");
  std::vector<std::string> collections;
  for (const Json& line : Dump(log)) collections.push_back(line["collections"][0].text());
  EXPECT_THAT(collections, ElementsAre("total_loss", "metrics", "throughput", "step_time"));
}

TEST(Console, RefusesNamesWithoutEnd) {
  std::string log;
  for (int rank = 0; rank <= 100; ++rank) {
    log += fmt::format("[rank{}]: step 1 loss 0.625", rank);
    for (int key = 0; key < 1000; ++key) log += fmt::format(" k{}=1", key);
    log += "\n";
  }
  const TempDir dir;
  EXPECT_THAT(ProblemsIn(dir.Write("a.log", log)), ElementsAre(HasSubstr("over 100,000 series")));
}

std::string WithSource(const TempDir& dir, std::string_view keys, std::string_view log) {
  dir.Write("out.txt", log);
  return dir.Write("config.yaml", fmt::format("sources:\n  - {{path: out.txt, {}}}\n", keys));
}

TEST(ConsolePattern, NamedGroupsAreSeriesAndTheStep) {
  const TempDir dir;
  const std::string config =
      WithSource(dir, R"(pattern: '^#(?<step>\d+) (?<loss>\S+)')", "[rank2]:#4 0.5\nhi\n#5 oops\n");
  EXPECT_EQ(Samples(config), "loss/rank_2@4=0.5");
  EXPECT_THAT(ProblemsIn(config), ElementsAre("line 3: 'oops' for loss is not a number"));
  EXPECT_THAT(AlertsOf(RunJson(config)), ElementsAre(HasSubstr("damaged_input")));
  EXPECT_TRUE(ReadsTheSameInAnySplit(config));
}

TEST(ConsolePattern, NameAndValueGroupsReadAnyKey) {
  const TempDir dir;
  EXPECT_EQ(Samples(WithSource(dir, R"(pattern: '@(?<step>\d+)|(?<name>\w+)->(?<value>\S+)')",
                               "@7 a->1 b->2.5\n")),
            "a@7=1, b@7=2.5");
}

TEST(ConsolePattern, OneThatCannotWorkSaysWhy) {
  const TempDir dir;
  const auto error = [&](std::string_view keys, int code) {
    const CliResult result = Cli({"run", WithSource(dir, keys, "step 1 loss 0.625\n")});
    EXPECT_EQ(result.code, code);
    return result.out + result.err;
  };
  EXPECT_THAT(error(R"(pattern: 'loss (\S+)')", 2), HasSubstr("needs a named group"));
  EXPECT_THAT(error(R"(pattern: 'cost (?<loss>\S+)')", 3),
              HasSubstr("no line matches the pattern"));
}

TEST(Console, TheStepKeyCanBeSet) {
  const TempDir dir;
  EXPECT_EQ(Samples(WithSource(dir, "step: tokens", "step 1 tokens 512 loss 0.625\n"), "loss"),
            "loss@512=0.625");
}

}  // namespace
}  // namespace trainrules::testing
