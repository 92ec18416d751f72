#include "tests/support/harness.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <random>
#include <sstream>

#include "cli/app.h"
#include "cli/judging.h"
#include "outputs/json.h"
#include "outputs/report_text.h"

namespace trainrules::testing {
namespace {

namespace fs = std::filesystem;

// The part of a file that has arrived.
class PartialFile : public ByteSource {
 public:
  PartialFile(std::shared_ptr<const ByteSource> whole, uint64_t size)
      : whole_(std::move(whole)), size_(size) {}

  uint64_t size() const override { return std::min(size_, whole_->size()); }
  bool complete() const override { return size_ > whole_->size(); }
  void ReadAt(uint64_t offset, std::span<char> into) const override {
    if (offset + into.size() > size()) throw std::logic_error("read bytes that have not arrived");
    whole_->ReadAt(offset, into);
  }

 private:
  std::shared_ptr<const ByteSource> whole_;
  uint64_t size_;
};

class GrowingStorage : public Storage {
 public:
  explicit GrowingStorage(const Arrival& arrival)
      : most_bytes_(arrival.most_bytes), random_(arrival.seed) {}

  std::unique_ptr<ByteSource> Open(const fs::path& path) const override {
    if (most_bytes_ == 0) return LocalStorage().Open(path);
    const std::lock_guard lock(mutex_);
    File& file = files_[path.native()];
    if (!file.whole) file.whole = LocalStorage().Open(path);
    return std::make_unique<PartialFile>(file.whole, file.arrived += random_() % (most_bytes_ + 1));
  }

 private:
  struct File {
    std::shared_ptr<const ByteSource> whole;  // Kept open, as there is a look for every few bytes.
    uint64_t arrived = 0;
  };

  uint64_t most_bytes_;
  mutable std::mutex mutex_;
  mutable std::mt19937_64 random_;
  mutable std::map<std::string, File> files_;
};

// Valid until the next call. Compiling the rules takes longer than most of the readings do.
const Config& ConfigOf(const std::string& target) {
  static Origins origins;
  if (target.ends_with(".yaml")) {
    static std::string loaded;
    static Config config;
    if (std::string wanted = target + ReadFile(target); wanted != loaded) {
      config = LoadConfig(target, origins);
      loaded = std::move(wanted);
    }
    return config;
  }
  static Config defaults = DefaultConfig(origins);
  defaults.sources = {{target}};
  return defaults;
}

}  // namespace

TempDir::TempDir() : path_(fs::temp_directory_path() / "trainrules-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempDir::Write(std::string_view relative_path, std::string_view bytes) const {
  const fs::path file = fs::path(path_) / relative_path;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

std::string ProjectPath(std::string_view relative_path) {
  return fs::path(TRAINRULES_SOURCE_DIR) / relative_path;
}

std::string ReadFile(const fs::path& path) {
  const auto file = LocalStorage().Open(path);
  return file->ReadString(0, file->size());
}

CliResult Cli(const std::vector<std::string>& words) {
  std::ostringstream out;
  std::ostringstream err;
  Console console{out, err, {}, {}};
  const int code = RunApp(words, console);
  return {code, out.str(), err.str()};
}

Json RunJson(const std::string& target) {
  const CliResult result = Cli({"run", target, "--format", "json"});
  if (result.code == kExitUsage) throw std::runtime_error(result.err);
  return Json::Parse(result.out);
}

std::vector<Json> Dump(const std::string& target, const std::string& name) {
  std::vector<Json> lines = Json::ParseLines(Cli({"dump", target}).out);
  std::erase_if(lines, [&](const Json& line) { return !name.empty() && line["name"] != name; });
  return lines;
}

std::vector<std::string> AlertsOf(const Json& report) {
  std::vector<std::string> alerts;
  for (const Json& alert : report["alerts"].items()) {
    alerts.push_back(alert["rule"].text() + "@" + alert["step"].text());
  }
  return alerts;
}

const Json& RuleOf(const Json& report, std::string_view name) {
  for (const Json& rule : report["rules"].items()) {
    if (rule["name"] == name) return rule;
  }
  throw std::out_of_range("no rule " + std::string(name));
}

std::string ReportWhen(const std::string& target, const Arrival& arrival) {
  const Config& config = ConfigOf(target);
  const GrowingStorage storage(arrival);
  Pipeline pipeline(config, storage, arrival.jobs);
  return ReportAsJson(JudgeRuns(config, pipeline), "");
}

std::string DumpWhen(const std::string& target, const Arrival& arrival) {
  const Config& config = ConfigOf(target);
  const GrowingStorage storage(arrival);
  Pipeline pipeline(config, storage, arrival.jobs);
  std::string text;
  for (const RunPlan& run : pipeline.found().runs) {
    pipeline.ReadAsWritten(run, [&](const FilePlan& file, const Batch& batch) {
      for (const Sample& sample : batch.samples) {
        text += SampleAsJsonLine(sample, run.name, file.relative_path);
      }
    });
  }
  for (const Problem& problem : pipeline.AllProblems()) text += Describe(problem) + "\n";
  return text;
}

}  // namespace trainrules::testing
