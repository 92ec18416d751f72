#include <fmt/core.h>
#include <gmock/gmock.h>

#include "readers/gpu/prometheus_text.h"
#include "tests/support/harness.h"
#include "tests/support/text_logs.h"

namespace trainrules::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr const char* kUtilization = "utilization.gpu [%]";

// Each reading as "device:value". The same must come of other ways to save and split the log.
std::vector<std::string> Readings(std::string_view log, const std::string& name) {
  const TempDir dir;
  std::vector<std::vector<std::string>> results;
  for (const std::string& path :
       {dir.Write("a.txt", log), dir.Write("b.txt", AsPowerShellSaves(log)),
        dir.Write("c.txt.gz", Gzipped(log))}) {
    EXPECT_TRUE(ReadsTheSameInAnySplit(path)) << path;
    std::vector<std::string>& readings = results.emplace_back();
    for (const Json& line : Dump(path, name)) {
      readings.push_back(fmt::format("{}:{:g}", line["device"].text(), line["value"].number()));
    }
    EXPECT_EQ(readings, results.front()) << path;
  }
  return results.front();
}

std::string Table(int minute, std::string_view utilization) {
  return fmt::format(
      "Sun Mar  1 08:{:02}:00 2026       \n"
      "+------------------------------------------------------------------+\n"
      "| NVIDIA-SMI 550.54     Driver Version: 550.54  CUDA Version: 12.4 |\n"
      "| GPU  Name    Persistence-M | Bus-Id     Disp.A | Volatile Uncorr. ECC |\n"
      "|   3  NVIDIA L4         Off | 00000000:00:03.0 Off |          0 |\n"
      "| N/A   41C    P0  30W / 72W | 9000MiB / 23034MiB | {}   Default |\n"
      "|                            |                    |          N/A |\n"
      "|    3   N/A  N/A    4242      C   python              8990MiB |\n",
      minute, utilization);
}

TEST(SmiCsvForms, ColumnsWithoutAHeaderAreNamedByTheirUnitsWithANote) {
  constexpr std::string_view kLog =
      "2026/03/01 08:00:00.100, 0, 97 %, 40 %, 900 MiB, 23034 MiB, 61\n"
      "2026/03/01 08:00:00.300, 1, [N/A], [N/A], 700 MiB, 23034 MiB, 62\n"
      "2026/03/01 08:00:01.100, 0, 95 %, 41 %, 950 MiB, 23034 MiB, 61\n";
  EXPECT_THAT(Readings(kLog, kUtilization), ElementsAre("0:97", "0:95"));
  EXPECT_THAT(Readings(kLog, "memory.used [MiB]"), ElementsAre("0:900", "1:700", "0:950"));
  EXPECT_THAT(Readings(kLog, "column 7"), ElementsAre("0:61", "1:62", "0:61"));
  const TempDir dir;
  EXPECT_THAT(ProblemsIn(dir.Write("gpu.csv", kLog)), ElementsAre(HasSubstr("there is no header")));
}

TEST(SmiCsvForms, ColumnsThatUnitsDoNotTellApartAreNotGuessed) {
  EXPECT_THAT(Readings("30 %, 97 %, 40 %, 900 MiB\n", kUtilization), IsEmpty());
  EXPECT_THAT(Readings("0 %, 23034 MiB, 22500 MiB\n", "memory.used [MiB]"), IsEmpty());
  EXPECT_THAT(Readings("97 %, 900 MiB, 800 MiB\n", "memory.used [MiB]"), IsEmpty());
  const TempDir dir;
  const CliResult result = Cli({"run", dir.Write("gpu.csv", "2026/03/01 08:00:00.100, 97, 900\n")});
  EXPECT_EQ(result.code, 3);
  EXPECT_THAT(result.out + result.err, HasSubstr("no header and no units"));
}

TEST(SmiCsvForms, ReadsTheSameAsASpreadsheetSavesIt) {
  constexpr std::string_view kLog =
      "GPUs of node 4;;;\n;;;\nindex;utilization.gpu [%];memory.used [MiB];power.draw [W];\n"
      "0;97;1.200;70,5;\n";
  EXPECT_THAT(Readings(kLog, "power.draw [W]"), ElementsAre("0:70.5"));
  EXPECT_THAT(Readings(kLog, "memory.used [MiB]"), ElementsAre("0:1200"));
  EXPECT_THAT(Readings("index,memory.used\n0,\"1,200\"\n", "memory.used"), ElementsAre("0:1200"));
}

TEST(SmiCsvForms, TextInAColumnOfNumbersIsDamage) {
  const TempDir dir;
  EXPECT_THAT(ProblemsIn(dir.Write("gpu.csv", "pstate, temperature.gpu\nP0, 61\nP2, about 62\n")),
              ElementsAre("line 3: 'about 62' in temperature.gpu is not a number"));
}

TEST(SmiCsvForms, ZeroOnASplitGpuIsUnknown) {
  EXPECT_THAT(Readings("index, utilization.gpu [%], mig.mode.current\n"
                       "0, 0 %, Enabled\n1, 0 %, Disabled\n",
                       kUtilization),
              ElementsAre("1:0"));
}

TEST(SmiDmon, FollowsItsHeadersAndLeavesOutDashes) {
  constexpr std::string_view kLog =
      "# gpu   pwr    sm\n# Idx     W     %\n    0   300    98\n    1   310     -\n"
      "#Date      Time      gpu    sm    fb\n#YYYYMMDD  HH:MM:SS  Idx     %    MB\n"
      " 20260301  08:00:00    0     7  9000\n 20260301  08:00:30    0     8  9000\n"
      " 20260301  08:01:00    0     9  90";
  EXPECT_THAT(Readings(kLog, "sm"), ElementsAre("0:98", "0:7", "0:8"));
  const TempDir dir;
  const std::vector<Json> memory = Dump(dir.Write("dmon.log", kLog), "fb");
  ASSERT_EQ(memory.size(), 2);
  EXPECT_EQ(memory[1]["time"].number() - memory[0]["time"].number(), 30);
}

TEST(SmiDmon, AnUnderusedGpuAlertsWithoutTimes) {
  std::string log = "# gpu    sm    fb\n";
  for (int i = 0; i < 400; ++i) log += "    0    20  9000\n    1     0     3\n";
  const TempDir dir;
  const Json report = RunJson(dir.Write("dmon.log", log));
  ASSERT_THAT(AlertsOf(report), ElementsAre("low_gpu_utilization@null"));
  EXPECT_THAT(report["alerts"][0]["series"].Pluck("device"), ElementsAre("0"));
}

TEST(SmiTable, GivesEachGpusReadingsAtTheTablesTime) {
  const std::string log = Table(0, "29%") + Table(1, "N/A") + Table(2, "ERR!") + Table(3, "100%");
  EXPECT_THAT(Readings(log, kUtilization), ElementsAre("3:29", "3:100"));
  EXPECT_THAT(Readings(Table(0, "29%"), "memory.used [MiB]"), ElementsAre("3:9000"));
  const TempDir dir;
  const std::vector<Json> lines = Dump(dir.Write("gpu.log", log), kUtilization);
  EXPECT_EQ(lines.at(1)["time"].number() - lines.at(0)["time"].number(), 180);
}

TEST(SmiTable, AFailedCallIsDamage) {
  const TempDir dir;
  EXPECT_THAT(ProblemsIn(dir.Write("gpu.log",
                                   Table(0, "9%") + "Failed to initialize NVML: Unknown Error\n")),
              ElementsAre(HasSubstr("nvidia-smi failed")));
}

TEST(GpuLogs, AJobsOutputThatStartsWithOneIsAConsoleLog) {
  std::string tables;
  for (int minute = 0; minute < 50; ++minute) tables += Table(minute, "0%");
  for (const std::string& start :
       {tables, std::string("name, memory.total [MiB]\nL4, 23034 MiB\n")}) {
    const TempDir dir;
    dir.Write("slurm-1.out", start + "step 1 loss nan\n");
    EXPECT_THAT(AlertsOf(RunJson(dir.path())), ElementsAre("non_finite@1"));
  }
}

TEST(Dcgm, SentinelsAreUnknownAndDatesGiveTimes) {
  constexpr std::string_view kLog =
      "Sun Mar  1 08:00:00 UTC 2026\n# TYPE DCGM_FI_DEV_GPU_UTIL gauge\n"
      "DCGM_FI_DEV_GPU_UTIL{gpu=\"0\",modelName=\"A, b}\",Hostname=\"n1\"} 97\n"
      "DCGM_FI_DEV_GPU_UTIL{gpu=\"1\"} 9223372036854775794\n"
      "DCGM_FI_DEV_GPU_UTIL{gpu=\"2\"} 4294967295\n"
      "DCGM_FI_DEV_GPU_UTIL{gpu=\"3\",GPU_I_ID=\"1\"} 0\ngo_goroutines 9\n"
      "DCGM_FI_DEV_GPU_UTIL{gpu=\"0\"} 96 1772352030500\nDCGM_FI_DEV_GPU_UTIL{gpu=\"0\"} 9";
  EXPECT_THAT(Readings(kLog, "DCGM_FI_DEV_GPU_UTIL"), ElementsAre("0:97", "0:96"));
  const TempDir dir;
  const std::vector<Json> lines = Dump(dir.Write("metrics", kLog));
  EXPECT_EQ(lines.at(0)["worker"], "n1");
  EXPECT_EQ(lines.at(0)["time"].number(), 1772352000);
  EXPECT_EQ(lines.at(1)["time"].number(), 1772352030.5);
}

TEST(Dcgm, AMigInstanceIsJudgedByItsEnginesActivity) {
  const auto alerts = [](double activity) {
    std::string log;
    for (int i = 0; i < 40; ++i) {
      log += fmt::format(
          "{}\nDCGM_FI_DEV_GPU_UTIL{{gpu=\"0\",GPU_I_ID=\"2\"}} 0\n"
          "DCGM_FI_PROF_GR_ENGINE_ACTIVE{{gpu=\"0\",GPU_I_ID=\"2\"}} {}\n",
          1772352000 + 30 * i, activity);
    }
    const TempDir dir;
    return AlertsOf(RunJson(dir.Write("metrics", log)));
  };
  EXPECT_THAT(alerts(0.95), IsEmpty());
  EXPECT_THAT(alerts(0.2), Contains("low_gpu_utilization@null"));
}

TEST(PrometheusText, ParsesEscapesAndRefusesWhatIsNoMetric) {
  const auto metric = prometheus::ParseMetric(R"(a:b { x = "q\"\\\n", } +Inf -1500)");
  ASSERT_TRUE(metric);
  EXPECT_EQ(metric->name, "a:b");
  EXPECT_EQ(metric->Label("x"), "q\"\\\n");
  EXPECT_EQ(metric->value, kInfinity);
  EXPECT_EQ(metric->time, -1.5);
  for (const char* line : {"", "a", "a{x=\"1} 2", "a{x=1} 2", "a 1x", "a 1 2 3", "1 2", "a{"}) {
    EXPECT_FALSE(prometheus::ParseMetric(line)) << line;
  }
}

}  // namespace
}  // namespace trainrules::testing
