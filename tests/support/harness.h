#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/json.h"

namespace trainrules::testing {

// Removed with all that it holds when it goes out of scope.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  // Creates the folders on the way, and returns the file's path.
  std::string Write(std::string_view relative_path, std::string_view bytes) const;

 private:
  std::string path_;
};

// A path below the project's root.
std::string ProjectPath(std::string_view relative_path);
std::string ReadFile(const std::filesystem::path& path);

struct CliResult {
  int code = 0;
  std::string out;
  std::string err;
};

// Runs the program in this process.
CliResult Cli(const std::vector<std::string>& words);
// `rules run TARGET --format json`.
Json RunJson(const std::string& target);
// The lines of `rules dump TARGET`; with `name`, only those of that series.
std::vector<Json> Dump(const std::string& target, const std::string& name = "");
// Each alert as "rule@step".
std::vector<std::string> AlertsOf(const Json& report);
const Json& RuleOf(const Json& report, std::string_view name);

// How the bytes of the files arrive.
struct Arrival {
  size_t jobs = 1;
  // Each look at a file finds it longer by up to this many bytes. With 0, files are whole.
  uint64_t most_bytes = 0;
  uint64_t seed = 0;
};

// What `rules run --format json` and `rules dump` print for a config or data, followed by the
// problems. Neither may depend on `arrival`.
std::string ReportWhen(const std::string& target, const Arrival& arrival);
std::string DumpWhen(const std::string& target, const Arrival& arrival);

}  // namespace trainrules::testing
