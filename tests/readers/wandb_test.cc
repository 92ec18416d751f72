#include <fmt/core.h>
#include <gmock/gmock.h>
#include <isa-l/crc.h>

#include <algorithm>
#include <random>

#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

std::string Fixture(const std::string& name) {
  return ProjectPath("tests/fixtures/wandb/run-" + name + ".wandb");
}

// Each point as "step=value".
std::vector<std::string> Points(const std::string& target, const std::string& name) {
  std::vector<std::string> points;
  for (const Json& line : Dump(target, name)) {
    points.push_back(line["step"].text() + "=" + line["value"].text());
  }
  return points;
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value > 127; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes + static_cast<char>(value);
}

std::string Field(uint64_t number, const std::string& bytes) {
  return Varint(number << 3 | 2) + Varint(bytes.size()) + bytes;
}

// Keys, and their values as JSON.
using Row = std::vector<std::pair<std::string, std::string>>;

std::string History(const Row& row) {
  std::string items;
  for (const auto& [key, json] : row) items += Field(1, Field(1, key) + Field(16, json));
  return Field(2, items);
}

std::string Loss(int step, size_t padding = 0) {
  return History({{"_step", std::to_string(step)},
                  {"text", '"' + std::string(padding, 'x') + '"'},
                  {"loss", "1"}});
}

std::string Stats(int seconds, const Row& row) {
  std::string fields = Field(2, "\x08" + Varint(1'700'000'000 + seconds));
  for (const auto& [key, json] : row) fields += Field(3, Field(1, key) + Field(16, json));
  return Field(7, fields);
}

std::string RunFile(const std::vector<std::string>& records) {
  constexpr size_t kBlock = 32 << 10;
  std::string file(":W&B\xE1\xBE\0", 7);
  for (const std::string& record : records) {
    for (size_t done = 0, chunk = 0; done < record.size(); ++chunk) {
      if (kBlock - file.size() % kBlock < 7) file.append(kBlock - file.size() % kBlock, '\0');
      const size_t length = std::min(record.size() - done, kBlock - file.size() % kBlock - 7);
      const bool last = done + length == record.size();
      const char type = chunk == 0 ? (last ? '\1' : '\2') : (last ? '\4' : '\3');
      const std::string body = type + record.substr(done, length);
      const uint64_t header =
          crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(body.data()), body.size()) |
          uint64_t{length} << 32;
      file.append(reinterpret_cast<const char*>(&header), 6).append(body);
      done += length;
    }
  }
  return file;
}

// The same script, through three encodings of history.
class WandbWriter : public ::testing::TestWithParam<const char*> {
 protected:
  const std::string file_ = Fixture(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Wandb, WandbWriter, ::testing::Values("loop", "typed", "old"));

TEST_P(WandbWriter, GivesBackWhatWasLogged) {
  const std::vector<Json> losses = Dump(file_, "loss");
  const std::vector<Json> nested = Dump(file_, "eval.top.1");
  ASSERT_EQ(losses.size(), 20);
  ASSERT_EQ(nested.size(), 20);
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(losses[i]["step"].number(), 10 * i);
    EXPECT_GT(losses[i]["time"].number(), 1.7e9);
    EXPECT_EQ(nested[i]["value"].number(), i / 20.0);
    if (i < 15) {
      EXPECT_EQ(losses[i]["value"].number(), 1.0 / (i + 1));
    } else {
      EXPECT_EQ(losses[i]["value"], "NaN");
    }
  }
  EXPECT_THAT(Points(file_, "limit"), ElementsAre("0=-Infinity"));
  EXPECT_THAT(Points(file_, "diverged.first"), ElementsAre("0=NaN"));
  EXPECT_THAT(Points(file_, "diverged.second"), ElementsAre("0=-Infinity"));
  EXPECT_THAT(
      Json::Parse(Cli({"inspect", file_, "--format", "json"}).out)["series"].Pluck("name"),
      UnorderedElementsAre("loss", "eval.top.1", "limit", "diverged.first", "diverged.second",
                           "diverged.third", "gradients/fc.weight", "gradients/frozen"));
  EXPECT_THAT(AlertsOf(RunJson(file_)), ElementsAre("non_finite@150"));
}

TEST_P(WandbWriter, ReadsHistograms) {
  const Json spread = Dump(file_, "gradients/fc.weight").at(0);
  EXPECT_EQ(spread["count"], "4");
  EXPECT_EQ(spread["min"].number(), -1);
  EXPECT_EQ(spread["max"].number(), 3);
  EXPECT_FALSE(spread.Has("nan_count"));
  EXPECT_EQ(Dump(file_, "gradients/frozen").at(0)["abs_max"].number(), 0);
}

TEST_P(WandbWriter, IsTheSameHoweverItArrives) {
  EXPECT_EQ(DumpWhen(file_, {1, 40, 1}), DumpWhen(file_, {}));
  EXPECT_EQ(ReportWhen(file_, {3, 700, 2}), ReportWhen(file_, {}));
}

class Wandb : public ::testing::Test {
 protected:
  std::string Write(const std::string& bytes) const { return dir_.Write("run-a.wandb", bytes); }
  std::vector<std::string> Problems(const std::string& bytes) const {
    return RunJson(Write(bytes))["problems"].Pluck("message");
  }
  std::string WithStepKey(const std::string& key) const {
    return dir_.Write("config.yaml",
                      fmt::format("sources: [{{path: '{}', step: {}}}]", Fixture("trainer"), key));
  }

  const TempDir dir_;
};

TEST_F(Wandb, TakesTheTrainersStepWhereItsOwnCountsCalls) {
  EXPECT_THAT(Points(Fixture("trainer"), "train/loss"), Contains("100=0.5"));
  const std::string file = Write(RunFile({
      History({{"_step", "0"}, {"loss", "1"}, {"trainer/global_step", "49"}}),
      History({{"_step", "1"}, {"loss", "2"}}),
      History({{"_step", "2"}, {"loss", "3"}, {"trainer/global_step", "99"}}),
  }));
  EXPECT_THAT(Points(file, "loss"), ElementsAre("49=1", "49=2", "99=3"));
}

TEST_F(Wandb, KeepsAStepThatTheCallerSet) {
  const std::string file =
      Write(RunFile({Loss(0), History({{"_step", "500"}, {"loss", "2"}, {"global_step", "7"}})}));
  EXPECT_THAT(Points(file, "loss"), ElementsAre("0=1", "500=2"));
}

TEST_F(Wandb, TakesTheConfiguredStepOrSaysThatItIsMissing) {
  EXPECT_THAT(Points(WithStepKey("_step"), "train/loss"), Contains("1=0.5"));
  EXPECT_THAT(RunJson(WithStepKey("iter"))["problems"].Pluck("message"),
              ElementsAre(HasSubstr("no row has a number under 'iter'")));
}

TEST_F(Wandb, JudgesOnlyTheGpusThatTheProcessHasOpen) {
  const Json alerts = RunJson(Fixture("trainer"))["alerts"];
  ASSERT_THAT(alerts.Pluck("rule"), ElementsAre("low_gpu_utilization"));
  EXPECT_THAT(alerts[0]["series"].Pluck("device"), ElementsAre("0"));
  const Json other = Dump(Fixture("trainer"), "gpu.2.gpu").at(1);
  EXPECT_EQ(other["value"], "5");
  EXPECT_EQ(other["time"].number(), 1'700'000'015);
  EXPECT_EQ(other["step"], "null");
}

TEST_F(Wandb, TellsASpareGpuFromAnIdleOneThatIsOpen) {
  for (const bool is_open : {false, true}) {
    std::vector<std::string> records;
    for (int seconds = 0; seconds < 1200; seconds += 15) {
      Row row = {{"gpu.0.gpu/l:node1", "98"},
                 {"gpu.0.memoryAllocatedBytes/l:node1", "8e9"},
                 {"gpu.1.gpu/l:node1", "0"},
                 {"gpu.1.memoryAllocatedBytes/l:node1", "9e8"}};
      if (is_open) row.emplace_back("gpu.process.1.gpu/l:node1", "0");
      records.push_back(Stats(seconds, row));
    }
    const Json report = RunJson(Write(RunFile(records)));
    EXPECT_EQ(RuleOf(report, "low_gpu_utilization")["status"], is_open ? "fired" : "passed");
    if (is_open) {
      EXPECT_THAT(report["alerts"][0]["series"].Pluck("worker"), ElementsAre("node1"));
    }
  }
}

TEST_F(Wandb, CrossesEveryKindOfBlockEnd) {
  const size_t overhead = RunFile({Loss(0, 30'000)}).size() - 30'000;
  for (size_t left = 0; left <= 8; ++left) {
    const std::string file =
        Write(RunFile({Loss(0, (32 << 10) - overhead - left), Loss(1), Loss(2, 100'000), Loss(3)}));
    EXPECT_THAT(Points(file, "loss"), ElementsAre("0=1", "1=1", "2=1", "3=1")) << left;
    EXPECT_EQ(RunJson(file)["problems"].size(), 0) << left;
  }
}

TEST_F(Wandb, LosesOnlyTheRecordThatIsDamaged) {
  const std::string whole = RunFile({Loss(0), Loss(1, 100'000), Loss(2), Loss(3, 50'000)});
  const size_t start = RunFile({Loss(0)}).size();
  // Its checksum, length and type, then its first, a middle and its last chunk.
  for (const size_t place : {0, 5, 6, 100, 50'000, 99'900}) {
    std::string flipped = whole;
    flipped[start + place] ^= 0x40;
    for (const std::string& bytes : {flipped, std::string(whole).erase(start + place, 1)}) {
      const std::string file = Write(bytes);
      EXPECT_THAT(Points(file, "loss"), ElementsAre("0=1", "2=1", "3=1")) << place;
      const Json report = RunJson(file);
      EXPECT_THAT(report["problems"].Pluck("offset"), ElementsAre(std::to_string(start))) << place;
      EXPECT_THAT(report["alerts"].Pluck("rule"), ElementsAre("damaged_input")) << place;
    }
  }
}

TEST_F(Wandb, OnlyNotesATailThatIsCutOffOrUnwritten) {
  const std::string whole = RunFile({Loss(0), Loss(1, 40'000)});
  const size_t start = RunFile({Loss(0)}).size();
  for (const size_t kept : {start + 3, start + 7, size_t{900}, size_t{32 << 10}, size_t{33'000}}) {
    for (const size_t zeros : {0, 50'000}) {
      const Json report = RunJson(Write(whole.substr(0, kept) + std::string(zeros, '\0')));
      EXPECT_THAT(report["problems"].Pluck("message"), ElementsAre(HasSubstr("unfinished")));
      EXPECT_THAT(AlertsOf(report), IsEmpty()) << kept << " " << zeros;
    }
  }
}

TEST_F(Wandb, ReportsDamageAtEitherEnd) {
  const std::string whole = RunFile({Loss(0), Loss(1)});
  EXPECT_THAT(Problems(whole.substr(0, whole.size() - 1) + "2"),
              ElementsAre(HasSubstr("to the end of the file")));
  EXPECT_THAT(Problems("?" + whole.substr(1)), ElementsAre(HasSubstr("skipped 7 bytes")));
  EXPECT_THAT(Problems("version https://git-lfs.github.com/spec/v1\n"),
              ElementsAre(HasSubstr("Git LFS")));
}

TEST_F(Wandb, GivesTheSameForDamageHoweverItArrives) {
  std::mt19937 random(7);
  for (uint64_t round = 0; round < 30; ++round) {
    std::vector<std::string> records(40);
    for (int step = 0; step < 40; ++step) records[step] = Loss(step, random() % 8 * 1500);
    std::string bytes = RunFile(records);
    bytes[random() % bytes.size()] ^= 1;
    bytes.insert(random() % bytes.size(), random() % 20, '\0');
    bytes.resize(bytes.size() - 5000 + random() % 10'000);
    const std::string file = Write(bytes);
    EXPECT_EQ(DumpWhen(file, {1, 3000, round}), DumpWhen(file, {})) << round;
  }
}

TEST_F(Wandb, SkipsARecordThatMakesNoSenseOrPassesALimit) {
  std::string deep = "1";
  for (int i = 0; i < 70; ++i) deep.insert(0, R"({"a":)").append("}");
  const std::string bytes =
      RunFile({History({{"loss", "5"}, {"b", "1.2.3"}}), History({{"c", R"({"d": )"}}),
               History({{"e", deep}}), History({{std::string(5000, 'k'), "1"}}), "\x12\x7F",
               Loss(0, 64 << 20), Loss(1)});
  EXPECT_THAT(Problems(bytes),
              ElementsAre(HasSubstr("'b' is not JSON"), HasSubstr("'c' is not JSON"),
                          HasSubstr("over 64 deep"), HasSubstr("over 4 KiB"),
                          HasSubstr("not one of wandb's"), HasSubstr("longer than 64 MiB")));
  EXPECT_THAT(Points(dir_.path(), "loss"), ElementsAre("1=1"));
}

TEST_F(Wandb, SkipsWhatRepeatsTheRunFileOnlyWhereThereIsOne) {
  dir_.Write("wandb/run-1-a/run-a.wandb", RunFile({Loss(0)}));
  dir_.Write("wandb/run-2-b/run-b.wandb", "");
  for (const char* name :
       {"run-1-a/files/output.log", "run-1-a/files/wandb-summary.json", "run-1-a/logs/debug.log",
        "run-1-a/files/own.log", "debug-internal.log", "run-2-b/files/output.log"}) {
    dir_.Write(std::string("wandb/") + name, "text\n");
  }
  const Json found = Json::Parse(Cli({"inspect", dir_.path(), "--format", "json"}).out);
  std::vector<std::string> claimed;
  for (const Json& file : found["skipped"].items()) {
    if (file["reason"].text().find("wandb") == std::string::npos) continue;
    claimed.push_back(file["path"].text().substr(dir_.path().size() + 7));
  }
  EXPECT_THAT(claimed,
              UnorderedElementsAre("run-1-a/files/output.log", "run-1-a/files/wandb-summary.json",
                                   "run-1-a/logs/debug.log", "debug-internal.log"));
}

TEST_F(Wandb, KnowsFilesByContentAndKeepsThoseOfOneFolderApart) {
  dir_.Write("a.wandb", RunFile({Loss(0)}));
  dir_.Write("b.wandb", RunFile({Loss(0)}));
  dir_.Write("c/renamed", RunFile({Loss(0)}));
  EXPECT_THAT(RunJson(dir_.path())["sources"].Pluck("run"), ElementsAre("a.wandb", "b.wandb", "c"));
}

}  // namespace
}  // namespace trainrules::testing
