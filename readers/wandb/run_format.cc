#include "readers/wandb/run_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/text.h"
#include "readers/follow/file_stamp.h"
#include "readers/io/files.h"
#include "readers/tfevents/wire.h"
#include "readers/wandb/history.h"
#include "readers/wandb/log_reader.h"
#include "readers/wandb/stats.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

class RunFileReader : public wandb::LogReader {
 public:
  RunFileReader(const fs::path& path, const std::string& step_key, const ReadContext& context,
                const Origin& origin)
      : LogReader(path, context),
        history_(context, origin, step_key),
        stats_(context, origin.worker) {}

 private:
  void OnRecord(std::string_view record, uint64_t offset, Batch& batch) override {
    constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;
    constexpr uint32_t kHistory = protozero::tag_and_type(2, kBytes);
    constexpr uint32_t kStats = protozero::tag_and_type(7, kBytes);
    constexpr uint32_t kExit = protozero::tag_and_type(18, kBytes);
    try {
      for (auto reader = tfevents::Message(record); reader.next();) {
        if (reader.tag_and_type() == kHistory) {
          history_.Decode(tfevents::TakeBytes(reader), batch);
          problems().PassedStep(history_.step());
        } else if (reader.tag_and_type() == kStats) {
          stats_.Decode(tfevents::TakeBytes(reader), batch);
        } else {
          batch.ends_job = batch.ends_job || reader.tag_and_type() == kExit;
          reader.skip();
        }
      }
    } catch (const wandb::MalformedRecord& error) {
      problems().Damage(batch, offset, fmt::format("a record was skipped: {}", error.what()));
    } catch (const protozero::exception&) {
      problems().Damage(batch, offset, "a record was skipped: it is not one of wandb's");
    }
  }

  void OnEnd(Batch& batch) override {
    if (const std::optional<std::string> key = history_.MissingStepKey()) {
      problems().Note(batch, std::nullopt,
                      fmt::format("no row has a number under '{}', so the step is _step", *key));
    }
    if (stats_.understood_none()) {
      problems().Note(batch, std::nullopt, "the system metrics are in a form that is not read");
    }
  }

  wandb::HistoryDecoder history_;
  wandb::StatsDecoder stats_;
};

// What wandb itself puts in a run's folder. Scripts save checkpoints and logs in files/ too.
std::string_view WhySkipped(std::string_view relative_path) {
  constexpr auto kRepeats =
      std::to_array<std::string_view>({"files/output*.log", "files/wandb-*.json*"});
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"logs/debug*.log", "files/config.yaml", "files/requirements.txt", "files/conda-*.yaml",
       "files/*.patch", "files/code/*", "files/media/*", "files/logs/*", "tmp/code/*"});
  const auto fits = [&](std::string_view glob) { return GlobMatches(glob, relative_path); };
  if (std::ranges::any_of(kRepeats, fits)) return "repeats what the run's .wandb file holds";
  if (std::ranges::any_of(kOthers, fits)) return "wandb's own records, which hold no metrics";
  return "";
}

class WandbFormat : public Format {
 public:
  std::string_view name() const override { return "wandb"; }
  std::string_view description() const override {
    return "Weights & Biases run files (run-*.wandb)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    // The name counts too, so that a file with a damaged start is reported and not passed over.
    if (IsNamedLikeRunFile(file.path()) || file.head().starts_with(wandb::kMagic)) {
      return ClaimRunFile(file);
    }
    if (file.named()) return std::nullopt;
    if (file.absolute().parent_path().filename() == "wandb" &&
        GlobMatches("debug*.log", file.path().filename().native())) {
      return Claim::Skipped("wandb's own records, which hold no metrics");
    }
    fs::path folder;
    for (const fs::path& part : file.absolute()) {
      if ((part == "files" || part == "logs" || part == "tmp") && RunFilesIn(folder) > 0) {
        const std::string_view why =
            WhySkipped(file.absolute().lexically_relative(folder).native());
        if (!why.empty()) return Claim::Skipped(std::string(why));
      }
      folder /= part;
    }
    return std::nullopt;
  }

 private:
  static bool IsNamedLikeRunFile(const fs::path& path) {
    return GlobMatches("run-*.wandb", path.filename().native());
  }

  Claim ClaimRunFile(Candidate& file) {
    // Run files that were copied into one folder are still separate runs.
    const fs::path folder = file.absolute().parent_path();
    const bool is_pointer = file.head().starts_with("version https://git-lfs");
    return {.open =
                [path = file.path(), step_key = file.source().step, is_pointer](
                    const ReadContext& context, const Origin& origin) {
                  if (is_pointer) {
                    throw ReadError("this is a Git LFS pointer, not the data; run `git lfs pull`");
                  }
                  return std::make_unique<RunFileReader>(path, step_key, context, origin);
                },
            .source = file.path(),
            .folder = RunFilesIn(folder) > 1 ? file.absolute() : folder};
  }

  // An empty one does not count: a job that is killed early leaves only its console output.
  size_t RunFilesIn(const fs::path& folder) {
    const auto [known, is_new] = run_files_.try_emplace(folder.native(), 0);
    if (!is_new) return known->second;
    for (const fs::path& entry : EntriesOf(folder)) {
      if (entry.extension() == ".wandb" && IsFile(entry) &&
          !entry.filename().native().starts_with('.') && FileStamp::Of(entry).size > 0) {
        ++known->second;
      }
    }
    return known->second;
  }

  std::map<std::string, size_t> run_files_;
};

}  // namespace

std::unique_ptr<Format> MakeWandbFormat() { return std::make_unique<WandbFormat>(); }

}  // namespace trainrules
