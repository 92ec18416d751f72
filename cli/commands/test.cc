#include <fmt/core.h>

#include <algorithm>

#include "cli/arguments.h"
#include "cli/commands/target.h"
#include "cli/rule_tests/test_file.h"
#include "model/format.h"
#include "outputs/json_writer.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> TestFiles(const std::string& operand) {
  if (std::error_code ignored; !fs::is_directory(operand, ignored)) return {operand};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(operand)) {
    const std::string name = Lowercase(entry.path().filename().native());
    if (name.ends_with(".test.yaml") || name.ends_with(".test.yml")) files.push_back(entry.path());
  }
  if (files.empty()) FailUsage("'" + operand + "' holds no file that ends in .test.yaml");
  std::ranges::sort(files);
  return files;
}

std::string AsJson(const std::vector<TestResult>& results) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.Object([&] {
    json.Key("tests").Array(results, [&](const TestResult& result) {
      json.Object([&] {
        json.Key("file").String(result.file);
        json.Key("name").String(result.name);
        json.Key("passed").Boolean(result.differences.empty());
        json.Key("differences").Strings(result.differences);
      });
    });
  });
  return json.Take();
}

std::string AsText(const std::vector<TestResult>& results, size_t failed,
                   const Terminal& terminal) {
  constexpr size_t kMostDifferences = 5;
  std::string text;
  for (const TestResult& result : results) {
    if (result.differences.empty()) continue;
    text += fmt::format("{}: {}\n", Printable(result.file),
                        terminal.Paint(Ink::kBold, Printable(result.name)));
    for (size_t i = 0; i < std::min(result.differences.size(), kMostDifferences); ++i) {
      text += "  " + terminal.Wrap(result.differences[i], 4) + "\n";
    }
  }
  const std::string all = FormatCount(results.size(), "test");
  if (failed == 0) return terminal.Paint(Ink::kGreen, "PASSED") + "  " + all + "\n";
  return fmt::format("{}\n{}  {} of {}\n", text, terminal.Paint(Ink::kRed, "FAILED"), failed, all);
}

ExitCode Test(const Invocation& invocation) {
  std::vector<TestResult> results;
  for (const std::string& operand : invocation.operands) {
    for (const fs::path& file : TestFiles(operand)) {
      std::ranges::move(RunTestFile(file, invocation.origins), std::back_inserter(results));
    }
  }
  const auto failed = static_cast<size_t>(std::ranges::count_if(
      results, [](const TestResult& result) { return !result.differences.empty(); }));
  Console& console = invocation.console;
  console.out << (invocation.Value("format") == "json"
                      ? AsJson(results)
                      : AsText(results, failed, console.out_terminal));
  return failed == 0 ? kExitPassed : kExitAlert;
}

}  // namespace

Command TestCommand() {
  return {"test",
          "FILE...",
          1,
          SIZE_MAX,
          "Run rules on made-up series and compare the alerts",
          "FILE is a YAML file of tests, or a folder of files that end in .test.yaml. The exit "
          "status is 1 if a test fails.",
          {TextOrJsonOption()},
          Test};
}

}  // namespace trainrules
