#include "readers/smprofiler/system_format.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "model/text.h"
#include "readers/profiles/json_scanner.h"
#include "readers/profiles/run_folder.h"
#include "readers/text/line_reader.h"
#include "readers/text/number.h"

namespace trainrules {
namespace {

using profiles::JsonScanner;
using profiles::JsonValue;

struct Reading {
  std::string type;
  std::string name;
  std::string dimension;
  std::string node;
  double value = kUnknown;
  double time = kUnknown;
};

std::optional<Reading> ParseReading(std::string_view line) {
  Reading reading;
  JsonScanner scanner(line, JsonScanner::Quotes::kEscaped);
  const bool is_whole = scanner.Object([&](std::string_view key) {
    JsonValue value;
    if (!scanner.Value(value)) return false;
    if (key == "Value") reading.value = PlainNumber(value.text);
    if (key == "Timestamp") reading.time = PlainNumber(value.text);
    if (value.kind == JsonValue::Kind::kPlain) return true;
    if (key == "Type") reading.type = value.Decoded();
    if (key == "Name") reading.name = value.Decoded();
    if (key == "Dimension") reading.dimension = value.Decoded();
    if (key == "NodeId") reading.node = value.Decoded();
    return true;
  });
  const bool is_reading = is_whole && scanner.Peek() == '\0' && IsKnown(reading.value) &&
                          IsFinite(reading.time) && !reading.node.empty() &&
                          !(reading.name.empty() && reading.dimension.empty());
  return is_reading ? std::optional(std::move(reading)) : std::nullopt;
}

// Whether it is like "gpu1".
bool IsNumbered(std::string_view name, std::string_view prefix) {
  return name.size() > prefix.size() && name.starts_with(prefix) &&
         std::ranges::all_of(name.substr(prefix.size()), IsDigit);
}

// Of a GPU's reading, or of a node's.
std::string CollectionOf(const std::string& name, bool of_gpu) {
  if (name == "GPUUtilization") return "gpu_utilization";
  if (name == "GPUMemoryUtilization") return "gpu_memory_percent";
  if (of_gpu) return "";
  if (name == "CPUUtilization") return "cpu_utilization";
  if (name == "MemoryUsedPercent") return "host_memory_percent";
  return GlobMatches("i*o*wait*", Lowercase(name)) ? "io_wait" : "";
}

// Each core is a series, and each scan of a node's cores also gives their mean and their number.
class SystemReader : public LineReader {
 public:
  SystemReader(std::filesystem::path path, const ReadContext& context)
      : LineReader(std::move(path), context) {}

 private:
  // One dimension of one node's cores.
  struct Cores {
    std::set<std::string> seen;
    size_t last_count = 0;
    size_t told_count = 0;
    // Of the scan that is under way:
    double sum = 0;
    size_t count = 0;
  };

  void OnLine(const Line& line, Batch& batch) override {
    if (Trim(line.text).empty()) return;
    const std::optional<Reading> reading = ParseReading(line.text);
    if (!reading) {
      // A file that was cut may have been given a line ending, so only a next line shows damage.
      ReportBrokenLine(batch);
      broken_ = line.offset;
      return;
    }
    ReportBrokenLine(batch);
    if (reading->time != scan_time_) EndScans(batch);
    scan_time_ = reading->time;

    const auto& [type, name, dimension, node, value, time] = *reading;
    if (IsNumbered(name, "gpu")) {
      Add({dimension, node, name.substr(3)}, CollectionOf(dimension, true), value, batch);
    } else if (IsNumbered(name, "cpu")) {
      Add({dimension, node, "", name}, "", value, batch);
      Cores& cores = cores_[{node, dimension}];
      cores.seen.insert(name);
      cores.sum += value;
      ++cores.count;
      // The next scan may be in another file, so a full one does not wait for it.
      if (cores.count == cores.last_count && cores.count == cores.seen.size()) {
        EndScan(node, dimension, cores, batch);
      }
    } else {
      const std::string& known_as = name.empty() ? dimension : name;
      Add({known_as, node, "", name.empty() ? "" : dimension}, CollectionOf(known_as, false), value,
          batch);
    }
  }

  void OnEnd(Batch& batch) override {
    EndScans(batch);
    if (broken_) problems().Note(batch, broken_, "the last line is unfinished");
  }

  void ReportBrokenLine(Batch& batch) {
    if (broken_) problems().Damage(batch, broken_, "skipped a line that is no system metric");
    broken_.reset();
  }

  void EndScans(Batch& batch) {
    for (auto& [key, cores] : cores_) {
      if (cores.count > 0) EndScan(key.first, key.second, cores, batch);
    }
  }

  void EndScan(const std::string& node, const std::string& dimension, Cores& cores, Batch& batch) {
    const std::string collection = CollectionOf(dimension, false);
    const auto count = static_cast<double>(cores.count);
    if (cores.count >= cores.seen.size() && !context().as_written) {
      Add({dimension, node}, collection, cores.sum / count, batch);
      // A file can begin in the middle of a scan, so it takes two that agree.
      if (collection == "cpu_utilization" && cores.count == cores.last_count &&
          std::exchange(cores.told_count, cores.count) != cores.count) {
        Add({"CPUCount", node}, "cpu_count", count, batch);
      }
    }
    cores.last_count = std::exchange(cores.count, 0);
    cores.sum = 0;
  }

  void Add(const SeriesKey& key, const std::string& collection, double value, Batch& batch) {
    const Series& series = context().series.Intern(key, [&] {
      std::vector<std::string> collections = {collection, "telemetry"};
      std::erase(collections, "");
      return collections;
    });
    batch.AddScalar(&series, FromData(value), kNoStep, scan_time_);
  }

  std::map<std::pair<std::string, std::string>, Cores> cores_;
  double scan_time_ = kUnknown;
  std::optional<uint64_t> broken_;  // The offset of the line before, if that was no reading.
};

class SystemFormat : public Format {
 public:
  std::string_view name() const override { return "sagemaker_system"; }
  std::string_view description() const override {
    return "SageMaker Debugger's system metrics (system/incremental/)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string_view head = file.head();
    const std::string_view first_line = head.substr(0, head.find('\n'));
    const bool is_in_place = GlobMatches("*/system/incremental/*.json", file.absolute().native());
    if (!is_in_place && !ParseReading(first_line)) return std::nullopt;
    return Claim{.open =
                     [path = file.path()](const ReadContext& context, const Origin& /*origin*/) {
                       return std::make_unique<SystemReader>(path, context);
                     },
                 .source = file.path(),
                 .folder = profiles::RunFolderOf(file),
                 .telemetry = true};
  }
};

}  // namespace

std::unique_ptr<Format> MakeSageMakerSystemFormat() { return std::make_unique<SystemFormat>(); }

}  // namespace trainrules
