#include "cli/parts/parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "cli/arguments.h"
#include "cli/config/embedded.h"
#include "cli/parts/part_format.h"
#include "model/baseline.h"
#include "model/format.h"
#include "model/text.h"
#include "readers/follow/file_stamp.h"
#include "readers/io/crc32c.h"
#include "readers/io/sealed.h"
#include "readers/remote/paths.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

struct Share {
  size_t number = 0;  // From 1.
  size_t count = 0;
};

Share ParseShare(const std::string& text) {
  constexpr size_t kMostParts = 1'000'000;
  Share share;
  const char* end = text.data() + text.size();
  const char* slash = std::from_chars(text.data(), end, share.number).ptr;
  if (*slash != '/' || std::from_chars(slash + 1, end, share.count).ptr != end ||
      share.number < 1 || share.number > share.count || share.count > kMostParts) {
    FailUsage("--part cannot be '" + text + "'",
              "write I/N, with I from 1 to N and N up to a million: 3/8");
  }
  return share;
}

// Paths are left out, since they may differ from one machine to the next.
uint32_t SettingsChecksum(const Config& config, Origins& origins) {
  uint32_t checksum = 0;
  const auto add = [&](const std::string& text) { checksum = Crc32c(text + '\0', checksum); };
  const size_t files = origins.AddFile("", "");  // A new file's number is the count so far.
  for (size_t file = 0; file < files; ++file) add(origins.TextOf(file));
  for (const Rule& rule : config.rules) add(rule.spec.name);
  for (const SourceSpec& source : config.sources) {
    for (const std::string& text : {source.run, source.worker, source.step, source.pattern})
      add(text);
  }
  if (!config.baseline) return checksum;
  for (const BaselineSeries& series : config.baseline->series) {
    add(series.series.name);
    for (const Curve& curve : series.curves) {
      for (const Bin& bin : curve.bins) add(fmt::format("{} {}", bin.step, bin.mean));
    }
  }
  return checksum;
}

// Tells a file from an earlier one of its name without reading it all. A local file's time is left
// out, since a copy on another machine has its own.
std::string Fingerprint(const fs::path& path) {
  constexpr uint64_t kEndBytes = 4096;
  if (IsRemote(path)) {
    const FileStamp stamp = FileStamp::Of(path);
    return fmt::format("{} {}", stamp.size, stamp.modified_ns);
  }
  try {
    const auto file = LocalStorage().Open(path);
    return std::to_string(file->size()) + file->ReadString(0, kEndBytes) +
           file->ReadString(file->size() - std::min(file->size(), kEndBytes), kEndBytes);
  } catch (const ReadError& error) {
    return error.what();
  }
}

uint32_t FilesChecksum(const RunPlan& run) {
  uint32_t checksum = 0;
  for (const StreamPlan& stream : run.streams) {
    for (const FilePlan& file : stream) {
      checksum = Crc32c(file.relative_path + '\0' + Fingerprint(file.path), checksum);
    }
  }
  return checksum;
}

std::vector<fs::path> FilesIn(const std::string& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (std::error_code ignored; entry->is_regular_file(ignored)) files.push_back(entry->path());
  }
  if (error || files.empty()) {
    FailUsage(folder + ": " + (error ? error.message() : "there is no part in it"),
              "--merge takes a folder with the output of each `rules run --part I/N`");
  }
  std::ranges::sort(files);
  return files;
}

// By the run's name and the checksum of its files.
using Judged = std::map<std::pair<std::string, uint32_t>, JudgedRun>;

Judged ReadParts(const Invocation& invocation, const Config& config) {
  const uint32_t settings = SettingsChecksum(config, invocation.origins);
  Judged judged;
  for (const fs::path& path : FilesIn(invocation.Value("merge"))) {
    std::optional<Part> part = DecodePart(ReadOrNothing(path), Version());
    if (!part) {
      invocation.console.err << "rules: warning: " << Printable(path.native())
                             << " is unfinished, damaged or no part, and is passed over\n";
      continue;
    }
    if (part->release != Version()) {
      FailUsage(fmt::format("{} was made by trainrules {}, and this is {}", path.native(),
                            part->release, Version()),
                "install one release on every machine");
    }
    if (part->settings != settings) {
      FailUsage(path.native() + " was made with another config, baseline or options",
                "give --part and --merge the same arguments, and remove old parts");
    }
    for (PartRun& run : part->runs) {
      std::pair key(run.judged.judgement.run.name, run.files);
      judged.try_emplace(std::move(key), std::move(run.judged));
    }
  }
  return judged;
}

}  // namespace

std::vector<Option> WithPartOptions(std::vector<Option> own) {
  own.push_back(
      {"part", "I/N", "Judge every Nth run from the Ith on, and print only what --merge needs"});
  own.push_back({"merge", "FOLDER", "Take the runs' judgements from the parts in this folder"});
  return own;
}

ExitCode PrintPart(const Invocation& invocation, Target& target) {
  if (invocation.Has("merge")) FailUsage("give --part or --merge, not both");
  const Share share = ParseShare(invocation.Value("part"));
  if (invocation.console.out_terminal.is_interactive) {
    FailUsage("a part is not for people to read", "send it to a file: > parts/1");
  }
  Pipeline& pipeline = target.pipeline();
  const std::vector<RunPlan>& runs = pipeline.found().runs;
  if (runs.empty()) return target.ReportFailures(/*with_problems=*/false);

  Part part{std::string(Version()), SettingsChecksum(target.config(), invocation.origins)};
  part.runs.resize((runs.size() + share.count - share.number) / share.count);
  // In turns, since a sweep's large runs tend to be neighbours.
  pipeline.pool().ParallelFor(part.runs.size(), [&](size_t i) {
    const RunPlan& run = runs[share.number - 1 + i * share.count];
    part.runs[i] = {FilesChecksum(run), JudgeRun(target.config(), pipeline, run)};
  });
  // A run that an outage cut short must not be merged as if it were whole.
  if (std::ranges::any_of(pipeline.found().failures, IsRemote)) {
    return target.ReportFailures(/*with_problems=*/false);
  }
  invocation.console.out << EncodePart(part);
  return kExitPassed;
}

Report MergeParts(const Invocation& invocation, Target& target) {
  Judged in_parts = ReadParts(invocation, target.config());
  Pipeline& pipeline = target.pipeline();
  const std::vector<RunPlan>& runs = pipeline.found().runs;
  std::vector<JudgedRun> judged(runs.size());
  std::vector<size_t> missing;
  for (size_t i = 0; i < runs.size(); ++i) {
    if (auto entry = in_parts.extract({runs[i].name, FilesChecksum(runs[i])})) {
      judged[i] = std::move(entry.mapped());
    } else {
      missing.push_back(i);
    }
  }
  if (!missing.empty()) {
    invocation.console.err << fmt::format(
        "rules: warning: the parts lack {}, or saw other files; judging here from '{}' on\n",
        FormatCount(missing.size(), "run"), Printable(runs[missing.front()].name));
  }
  pipeline.pool().ParallelFor(missing.size(), [&](size_t i) {
    judged[missing[i]] = JudgeRun(target.config(), pipeline, runs[missing[i]]);
  });
  return SumUpRuns(target.config(), pipeline.found(), std::move(judged));
}

}  // namespace trainrules
