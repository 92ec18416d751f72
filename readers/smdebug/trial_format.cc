#include "readers/smdebug/trial_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/text.h"
#include "readers/io/files.h"
#include "readers/remote/paths.h"
#include "readers/smdebug/step_reader.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

constexpr size_t kStepDigits = 12;

struct StepName {
  int64_t step = 0;
  std::string worker;
};

// "<step in 12 digits>_<worker><extension>".
std::optional<StepName> ParseStepName(std::string_view name, std::string_view extension) {
  if (name.size() <= kStepDigits + 1 + extension.size() || !name.ends_with(extension) ||
      name[kStepDigits] != '_' || !std::ranges::all_of(name.substr(0, kStepDigits), IsDigit)) {
    return std::nullopt;
  }
  name.remove_suffix(extension.size());
  return StepName{std::stoll(std::string(name.substr(0, kStepDigits))),
                  std::string(name.substr(kStepDigits + 1))};
}

// A TensorFlow device such as "/job:worker" is written as "_job-worker".
std::string WorkerName(std::string written) {
  if (written.starts_with('_')) {
    std::ranges::replace(written, '_', '/');
    std::ranges::replace(written, '-', ':');
  }
  return written;
}

bool IsTrial(const fs::path& folder) {
  return IsFolder(folder / "collections" / "000000000") || IsFolder(folder / "index" / "000000000");
}

// A trial's files are told by their paths: <trial>/<section>/<subfolder>/<name>.
class SmdebugFormat : public Format {
 public:
  std::string_view name() const override { return "smdebug"; }
  std::string_view description() const override {
    return "smdebug trials (events/, index/ and collections/ folders)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string name = file.absolute().filename();
    const fs::path section_path = file.absolute().parent_path().parent_path();
    const std::string section = section_path.filename();
    if (name == "training_job_end.ts" || name == "claim.smd") {
      Claim claim = Claim::Skipped("a marker of an smdebug trial, with no data");
      claim.marks_end = name == "training_job_end.ts";
      return claim;
    }
    if (section == "collections" && name.ends_with("_collections.json")) {
      return Claim::Skipped("names the collections of an smdebug trial, and is read with it");
    }
    if (section == "tensorboard" && trials_.contains(section_path.parent_path())) {
      return Claim::Skipped("a TensorBoard copy of the trial's own data");
    }
    if (section != "events" && section != "index") return std::nullopt;

    const std::string extension = section == "events" ? ".tfevents" : ".json";
    if (const auto open_step = ParseStepName(name, extension + ".tmp")) {
      Claim claim = Claim::Skipped("a step that smdebug has not finished writing");
      if (section == "events") {
        claim.note = fmt::format("step {} of {} is unfinished and was not read", open_step->step,
                                 WorkerName(open_step->worker));
      }
      return claim;
    }
    const auto step = ParseStepName(name, extension);
    if (!step || (section == "index" && !IsTrial(section_path.parent_path()))) return std::nullopt;
    return ClaimStep(file, *step, section_path.parent_path());
  }

 private:
  struct Trial {
    fs::path path;
    std::shared_ptr<smdebug::Collections> collections;
    std::set<std::pair<int64_t, std::string>> claimed;
  };

  Claim ClaimStep(const Candidate& file, const StepName& name, const fs::path& folder) {
    Trial& trial = trials_[folder];
    if (!trial.collections) {
      trial.path = NormalForm(file.path().parent_path() / ".." / "..");
      if (!trial.path.has_filename()) trial.path = trial.path.parent_path();
      trial.collections = std::make_shared<smdebug::Collections>(trial.path);
    }
    // The event file and the index of a step are read together.
    if (!trial.claimed.emplace(name.step, name.worker).second) return {};

    const std::string stem = fmt::format("{:012}_{}", name.step, name.worker);
    const smdebug::StepFiles files{
        trial.path / "events" / fmt::format("{:012}", name.step) / (stem + ".tfevents"),
        trial.path / "index" / fmt::format("{:09}", name.step / 1000) / (stem + ".json"), name.step,
        WorkerName(name.worker)};
    return {.open =
                [files, collections = trial.collections](const ReadContext& context,
                                                         const Origin& origin) {
                  return std::make_unique<smdebug::StepReader>(files, collections, context, origin);
                },
            .source = trial.path,
            .folder = folder,
            .order = name.step};
  }

  std::map<fs::path, Trial> trials_;
};

}  // namespace

std::unique_ptr<Format> MakeSmdebugFormat() { return std::make_unique<SmdebugFormat>(); }

}  // namespace trainrules
