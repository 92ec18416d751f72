#include "readers/discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/format.h"
#include "model/text.h"
#include "readers/io/files.h"
#include "readers/remote/paths.h"
#include "readers/selection.h"
#include "readers/siblings.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

struct FoundFile {
  FilePlan plan;
  Claim claim;
  fs::path run_folder;  // Empty where the config names the run.
  std::string run;
  std::string worker;  // Where the config names it.
};

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

std::string WhyUnrecognised(Candidate& file) {
  if (!file.head().empty()) return "not a known format";
  return file.error().empty() ? "empty" : file.error();
}

class Finder {
 public:
  Finder(const FolderNamer& name_folder, bool several_sources, Doubtful doubtful)
      : name_folder_(name_folder), several_sources_(several_sources), doubtful_(doubtful) {}

  void Search(const SourceSpec& source) {
    Selection selection = SelectFiles(source);
    const bool is_folder = IsFolder(source.path);
    const fs::path root = NormalPath(is_folder ? source.path : source.path.parent_path());
    bool found_any = false;
    DataSetSieve sieve;
    for (const SelectedFile& selected : selection.files) {
      if (std::string why = selected.named ? "" : sieve.WhySkip(selected.path); !why.empty()) {
        selection.skipped.push_back({selected.path, std::move(why)});
        continue;
      }
      Candidate file(selected.path, source, selected.named);
      // Sources may overlap, and a later one may name what an earlier one passed over.
      const auto [entry, is_new] = recognised_.try_emplace(file.absolute().native(), false);
      bool& is_read = entry->second;
      if (is_new || (selected.named && !is_read)) {
        is_read = Offer(file, source, root, selection.skipped);
        if (is_read) result_.bytes += selected.size;
        if (!is_read) result_.undecided.push_back(selected.path);
      }
      sieve.Record(selected.path, is_read);
      found_any = found_any || is_read;
    }
    if (!found_any && selection.failures.empty()) {
      selection.failures.push_back(source.path.string() + ": " +
                                   Contents(selection.skipped, is_folder));
    }
    for (const std::string& glob : selection.unused_includes) {
      result_.notes.push_back({Problem::Kind::kNote, source.path, std::nullopt,
                               fmt::format("nothing here matches '{}' of include", glob)});
    }
    std::ranges::move(selection.folders, std::back_inserter(result_.folders));
    std::ranges::move(selection.failures, std::back_inserter(result_.failures));
    std::ranges::move(selection.skipped, std::back_inserter(result_.skipped));
  }

  Discovery Finish() {
    if (several_sources_) ForgetSkipsOfReadFiles();
    SeparateSiblings();
    AttachTelemetry();
    SeparateRunNames();
    std::stable_sort(files_.begin(), files_.end(), [](const FoundFile& a, const FoundFile& b) {
      if (a.run != b.run) return NaturalLess(a.run, b.run);
      if (a.claim.source != b.claim.source) {
        return NaturalLess(a.claim.source.native(), b.claim.source.native());
      }
      if (a.plan.format != b.plan.format) return a.plan.format < b.plan.format;
      return a.claim.order < b.claim.order;
    });
    for (size_t i = 0; i < files_.size(); ++i) {
      FoundFile& file = files_[i];
      const bool new_run = i == 0 || files_[i - 1].run != file.run;
      if (new_run) result_.runs.push_back({file.run, {}, file.run_folder});
      if (new_run || files_[i - 1].claim.source != file.claim.source ||
          result_.sources.back().format != file.plan.format) {
        result_.runs.back().streams.emplace_back();
        result_.sources.push_back({file.claim.source.string(), file.plan.format, file.run});
      }
      result_.runs.back().streams.back().push_back(std::move(file.plan));
    }
    return std::move(result_);
  }

 private:
  // Returns whether the file is read, by itself or as a part of another.
  bool Offer(Candidate& file, const SourceSpec& source, const fs::path& root,
             std::vector<SkippedFile>& skipped) {
    for (const auto& format : formats_) {
      std::optional<Claim> claim = format->Recognise(file);
      if (!claim) continue;
      if (!claim->doubt.empty() && !file.named() && doubtful_ == Doubtful::kSkip) {
        claim = Claim::Skipped(claim->doubt + "; name it to read it");
      }
      if (!claim->note.empty()) {
        result_.notes.push_back({Problem::Kind::kNote, file.path(), std::nullopt, claim->note});
      }
      if (claim->marks_end) result_.end_markers.push_back(file.path());
      if (!claim->parts.empty()) result_.undecided.push_back(file.path());
      if (!claim->skip_reason.empty()) {
        skipped.push_back({file.path(), claim->skip_reason});
        return false;
      }
      for (Claim& part : claim->parts) {
        if (part.open) {
          Place(file, std::move(part), format->name(), source, root);
          files_.back().plan.changes_in_place = true;
        } else {
          skipped.push_back({file.path(), part.skip_reason});
        }
      }
      if (claim->open) claim->open = file.Unpacking(std::move(claim->open));
      if (claim->open) Place(file, std::move(*claim), format->name(), source, root);
      return true;
    }
    skipped.push_back({file.path(), WhyUnrecognised(file)});
    return false;
  }

  void Place(Candidate& file, Claim claim, std::string_view format, const SourceSpec& source,
             const fs::path& root) {
    FilePlan plan{file.path(),           file.absolute().lexically_relative(root),
                  std::move(claim.open), {.label = claim.label},
                  std::string(format),   claim.resumable_step,
                  claim.source,          claim.order,
                  claim.is_checkpoint};
    if ((claim.is_told_by_name || claim.telemetry) && file.head().size() < Candidate::kHeadBytes) {
      plan.short_size = file.head().size();
      result_.undecided.push_back(file.path());
    }
    // `rules run exp/train exp/validation` is one run; a lone folder's own name tells nothing.
    fs::path folder = claim.folder;
    while (IsWithin(folder, root) && (folder != root || several_sources_) &&
           folder.has_filename() && name_folder_(folder.filename(), plan.origin)) {
      folder = folder.parent_path();
    }
    if (!source.worker.empty()) plan.origin.worker = source.worker;
    std::string run = IsWithin(folder, root) ? folder.lexically_relative(root).string() : ".";
    if (!source.run.empty()) {
      run = source.run;
      folder.clear();
    }
    files_.push_back({std::move(plan), std::move(claim), folder, run, source.worker});
  }

  // One source skipped them, and another named them.
  void ForgetSkipsOfReadFiles() {
    std::set<fs::path> read;
    for (const FoundFile& file : files_) {
      // A database's skipped runs are listed under its path.
      if (!IsWithin(file.claim.folder, NormalPath(file.plan.path))) {
        read.insert(NormalPath(file.plan.path));
      }
    }
    std::erase_if(result_.skipped,
                  [&](const SkippedFile& file) { return read.contains(NormalPath(file.path)); });
  }

  void SeparateSiblings() {
    std::map<std::pair<fs::path, std::string>, std::vector<FoundFile*>> runs;
    for (FoundFile& file : files_) {
      if (!file.claim.is_told_by_name) continue;
      runs[{file.run_folder, file.run_folder.empty() ? file.run : ""}].push_back(&file);
    }
    for (const auto& [run, files] : runs) {
      std::vector<NamedLog> logs;
      for (FoundFile* file : files) logs.push_back({&file->plan, &file->claim});
      TellSiblingsApart(logs, name_folder_);
      for (size_t i = 0; i < files.size(); ++i) {
        FoundFile& file = *files[i];
        if (!file.worker.empty()) file.plan.origin.worker = file.worker;
        if (logs[i].experiment.empty() || file.run_folder.empty()) continue;
        file.run_folder /= logs[i].experiment;
        file.run = (fs::path(file.run) / logs[i].experiment).lexically_normal();
      }
    }
  }

  // A GPU log that lies apart from the only run there is belongs to that run.
  void AttachTelemetry() {
    const FoundFile* training = nullptr;
    for (const FoundFile& file : files_) {
      if (file.claim.telemetry) continue;
      if (training == nullptr) training = &file;
      if (training->run != file.run || training->run_folder != file.run_folder) return;
    }
    for (FoundFile& file : files_) {
      if (training == nullptr || !file.claim.telemetry || file.run_folder.empty()) continue;
      if (file.run_folder != training->run_folder) file.plan.origin.label = file.plan.relative_path;
      file.run = training->run;
      file.run_folder = training->run_folder;
    }
  }

  // Runs are named from their own source. If two then share a name, or one has two, all are named
  // from the folder that holds them all.
  void SeparateRunNames() {
    std::set<std::pair<std::string, fs::path>> pairs;
    std::set<std::string> names;
    std::set<fs::path> folders;
    for (const FoundFile& file : files_) {
      if (file.run_folder.empty()) continue;
      pairs.emplace(file.run, file.run_folder);
      names.insert(file.run);
      folders.insert(file.run_folder);
    }
    if (names.size() == pairs.size() && folders.size() == pairs.size()) return;
    // No folder holds both local and remote runs, so the remote ones then go by their addresses.
    if (!std::ranges::all_of(folders, IsRemote)) std::erase_if(folders, IsRemote);
    fs::path common = *folders.begin();
    while (!IsWithin(*folders.rbegin(), common)) common = common.parent_path();
    for (FoundFile& file : files_) {
      if (file.run_folder.empty()) continue;
      const bool is_below = !common.empty() && folders.contains(file.run_folder);
      file.run = is_below ? file.run_folder.lexically_relative(common) : file.run_folder;
    }
  }

  static std::string Contents(const std::vector<SkippedFile>& skipped, bool is_folder) {
    if (skipped.empty()) return "the folder is empty";
    const SkippedFile& first = skipped.front();
    if (!is_folder) return first.reason;
    return fmt::format("nothing to read among {}, such as {} ({})",
                       FormatCount(skipped.size(), "entry", "entries"),
                       fs::path(first.path).filename().string(), first.reason);
  }

  const FolderNamer& name_folder_;
  bool several_sources_;
  Doubtful doubtful_;
  std::vector<std::unique_ptr<Format>> formats_ = AllFormats();
  std::map<std::string, bool> recognised_;
  std::vector<FoundFile> files_;
  Discovery result_;
};

}  // namespace

Discovery Discover(const std::vector<SourceSpec>& sources, const FolderNamer& name_folder,
                   Doubtful doubtful) {
  Finder finder(name_folder, sources.size() > 1, doubtful);
  for (const SourceSpec& source : sources) finder.Search(source);
  return finder.Finish();
}

}  // namespace trainrules
