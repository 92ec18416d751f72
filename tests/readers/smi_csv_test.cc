#include <gmock/gmock.h>

#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::string_view kLog =
    "timestamp, index, name, driver_version, utilization.gpu [%], memory.used [MiB]\n"
    "2026/07/14 09:00:27.750, 0, NVIDIA H100, 590.48, 97 %, 1200 MiB\n"
    "2026/07/14 09:00:27.752, 1, NVIDIA H100, 590.48, [N/A], 7 MiB\n"
    "2026/07/14 09:01:28.250, 0, NVIDIA H100, 590.48, 0 %, 1200 MiB\n";

// Each reading of utilization as "device:value".
std::vector<std::string> Utilization(std::string_view log) {
  const TempDir dir;
  std::vector<std::string> readings;
  for (const Json& line : Dump(dir.Write("gpu.txt", log), "utilization.gpu [%]")) {
    readings.push_back(line["device"].text() + ":" + line["value"].text());
  }
  return readings;
}

TEST(SmiCsv, GivesASeriesForEachGpuAndReadingWithTimesButNoSteps) {
  const TempDir dir;
  const std::vector<Json> lines = Dump(dir.Write("node1.csv", kLog));
  ASSERT_EQ(lines.size(), 5);
  EXPECT_EQ(lines[0]["step"], "null");
  EXPECT_EQ(lines[0]["worker"], "node1");
  EXPECT_THAT(lines[0]["collections"].text(), HasSubstr("gpu_utilization"));
  EXPECT_THAT(lines[1]["collections"].text(), HasSubstr("gpu_memory_used"));
  EXPECT_DOUBLE_EQ(lines[3]["time"].number() - lines[0]["time"].number(), 60.5);
}

TEST(SmiCsv, MissingOrImpossibleUtilizationIsUnknownAndNeverZero) {
  EXPECT_THAT(Utilization(kLog), ElementsAre("0:97", "0:0"));
  EXPECT_THAT(Utilization("utilization.gpu [%]\n4294967295\n[Not Supported]\n5\n"),
              ElementsAre("0:5"));
}

TEST(SmiCsv, ReadsTheSameAsWindowsSavesIt) {
  std::string windows = "\xEF\xBB\xBF";
  std::string utf16 = "\xFF\xFE";
  for (const char c : kLog) {
    windows += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  EXPECT_EQ(Utilization(windows), Utilization(kLog));
  EXPECT_EQ(Utilization(utf16), Utilization(kLog));
}

TEST(SmiCsv, FollowsANewHeader) {
  EXPECT_THAT(Utilization(std::string(kLog) + "utilization.gpu [%], uuid\n12, GPU-a\n"),
              ElementsAre("0:97", "0:0", "GPU-a:12"));
}

TEST(SmiCsv, TellsGpusApartByTheirPlaceInARound) {
  EXPECT_THAT(Utilization("timestamp, utilization.gpu [%]\n"
                          "2026/07/14 09:00:27.001, 1 %\n2026/07/14 09:00:27.003, 2 %\n"
                          "2026/07/14 09:00:28.004, 3 %\n2026/07/14 09:00:28.005, 4 %\n"),
              ElementsAre("0:1", "1:2", "0:3", "1:4"));
}

TEST(SmiCsv, ACutOffNumberIsNotTakenForASmallOne) {
  EXPECT_THAT(Utilization("utilization.gpu [%]\n95 %\n9"), ElementsAre("0:95"));
  EXPECT_THAT(Utilization("utilization.gpu [%]\n95 %\n96 %"), ElementsAre("0:95", "0:96"));
}

TEST(SmiCsv, ABrokenLineIsDamageAtItsOffset) {
  const TempDir dir;
  const Json report = RunJson(dir.Write("gpu.csv", std::string(kLog) + "GPU is lost\n"));
  ASSERT_THAT(report["problems"].Pluck("message"), ElementsAre(HasSubstr("line 5")));
  EXPECT_EQ(report["problems"][0]["offset"].number(), kLog.size());
  EXPECT_THAT(AlertsOf(report), ElementsAre("damaged_input@null"));
}

}  // namespace
}  // namespace trainrules::testing
