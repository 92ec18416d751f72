#include "cli/run_identity.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "engine/names.h"
#include "model/text.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

// The folder's name without the words that loggers' folders have: "" for "tb_logs".
std::string OwnName(const std::string& folder) {
  constexpr std::string_view kCommon =
      " tb tblogs tensor board tensorboard tfevents events summary summaries csv json jsonl wandb "
      "mlflow mlruns lightning log logs logdir logging logger run runs out output outputs results "
      "metrics console stdout slurm dir ";
  // SummaryWriter's default: "Dec25_08-46-21_host".
  if (GlobMatches("?????_?\?-?\?-??_*", folder) && IsUpper(folder[0]) && IsDigit(folder[3])) {
    return "";
  }
  std::vector<std::string> own;
  std::istringstream words(NameAsWords(folder));
  for (std::string word; words >> word;) {
    if (kCommon.find(" " + word + " ") == std::string_view::npos) own.push_back(word);
  }
  return Join(own, " ");
}

// Trackers make up the names of their runs' folders.
fs::path AboveTrackerIds(const fs::path& folder, const std::set<std::string>& formats) {
  if (formats.contains("mlflow") || formats.contains("mlflow-sqlite")) {
    return folder.parent_path().parent_path();
  }
  const bool is_wandb_run =
      formats.contains("wandb") && GlobMatches("*run-????????_*", folder.filename().native());
  return is_wandb_run ? folder.parent_path() : folder;
}

}  // namespace

RunIdentity::RunIdentity(const RunPlan& run) : is_named_by_config_(run.folder.empty()) {
  std::set<std::string> formats;
  for (const StreamPlan& stream : run.streams) formats.insert(stream.front().format);
  formats_.assign(formats.begin(), formats.end());
  for (const fs::path& part : AboveTrackerIds(run.folder, formats)) {
    if (std::string name = OwnName(part); !name.empty()) names_.push_back(std::move(name));
  }
  std::ranges::sort(names_);
}

bool RunIdentity::MayBeSameJob(const RunIdentity& other) const {
  if (is_named_by_config_ || other.is_named_by_config_) return false;
  return std::ranges::find_first_of(formats_, other.formats_) == formats_.end() &&
         (std::ranges::includes(names_, other.names_) ||
          std::ranges::includes(other.names_, names_));
}

}  // namespace trainrules
