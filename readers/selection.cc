#include "readers/selection.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "model/text.h"
#include "readers/format.h"
#include "readers/io/files.h"
#include "readers/path_glob.h"
#include "readers/remote/paths.h"
#include "readers/remote/remote_files.h"
#include "readers/walk.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

// `list` has a space before and after each word.
bool IsAmong(std::string_view word, std::string_view list) {
  return !word.empty() && list.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

std::string_view KindByExtension(const fs::path& path) {
  constexpr auto kKinds = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"code",
        " .py .pyc .pyi .pyx .ipynb .sh .sbatch .c .cc .cpp .h .hpp .cu .cuh .rs .go .java .js .ts "
        ".so .whl "},
       {"a config or a document",
        " .yaml .yml .toml .ini .cfg .lock .md .rst .tex .html .css .pdf "},
       {"an image, a sound or a video",
        " .jpg .jpeg .png .gif .bmp .webp .tif .tiff .svg .dcm .wav .flac .mp3 .ogg .mp4 .avi .mkv "
        ".webm "},
       {"a data set", " .parquet .arrow .feather .tfrecord .tfrecords .mdb .tar "}});
  const std::string extension = Lowercase(path.extension().native());
  for (const auto& [kind, extensions] : kKinds) {
    if (!IsAmong(extension, extensions)) continue;
    // Event files end in a host's name, and MLflow's files in a metric's: "transformer.h".
    // smdebug's marker only looks like TypeScript.
    const bool is_free_form = path.filename() == "training_job_end.ts" ||
                              path.filename().native().find("tfevents") != std::string::npos ||
                              NormalPath(path).native().find("/metrics/") != std::string::npos;
    return is_free_form ? "" : kind;
  }
  return "";
}

// A project may lie in the same folder as its environment, so the rest of that folder is searched.
bool IsPartOfEnvironment(const fs::path& folder) {
  constexpr std::string_view kParts =
      " bin sbin lib lib64 libexec include share etc man ssl pkgs conda-meta Scripts Lib Include ";
  return IsAmong(folder.filename().native(), kParts) &&
         (Exists(folder.parent_path() / "pyvenv.cfg") ||
          Exists(folder.parent_path() / "conda-meta"));
}

class Selector {
 public:
  explicit Selector(const SourceSpec& source) : root_(source.path) {
    for (const std::string& glob : source.include) include_.emplace_back(glob, root_);
    for (const std::string& glob : source.exclude) exclude_.emplace_back(glob, root_);
  }

  Selection Run() {
    for (unsearched_ = {root_}; !unsearched_.empty();) {
      const fs::path folder = std::move(unsearched_.back());
      unsearched_.pop_back();
      Take(WalkPath(folder, [this](const fs::path& inner) {
        const Standing standing = StandingOf(Relative(inner));
        return standing.excluded || (standing.left_out && include_.empty());
      }));
    }
    if (!searched_.empty()) {
      std::ranges::sort(result_.files, [](const SelectedFile& a, const SelectedFile& b) {
        return NaturalLess(a.path.native(), b.path.native());
      });
    }
    for (const PathGlob& glob : include_) {
      if (!used_.contains(&glob)) result_.unused_includes.push_back(glob.text());
    }
    return std::move(result_);
  }

 private:
  // What holds for a folder holds for all below it.
  struct Standing {
    bool excluded = false;
    bool included = false;
    bool left_out = false;  // Unless `include` reaches inside.
  };

  void Take(Walk walk) {
    std::ranges::move(walk.folders, std::back_inserter(result_.folders));
    for (WalkedFile& file : walk.files) TakeFile(std::move(file));
    for (SkippedFile& entry : walk.skipped) {
      const std::string path = Relative(entry.path);
      const Standing above = StandingOf(ParentOf(path));
      if (above.excluded || IsExcluded(path)) continue;
      if (IsWanted(entry.path, path)) {
        const bool included = StandingOf(path).included;
        folders_[path].left_out = !included;
        unsearched_.emplace_back(entry.path);
      } else if (!above.left_out) {
        result_.skipped.push_back(std::move(entry));
      }
    }
    for (std::string& failure : walk.failures) {
      // What is left out need not be readable.
      const std::string path = failure.substr(0, failure.find(": ", root_.native().size()));
      const Standing standing = StandingOf(Relative(path));
      if (!standing.excluded && !standing.left_out) result_.failures.push_back(std::move(failure));
    }
  }

  void TakeFile(WalkedFile file) {
    const std::string path = Relative(file.path);
    const Standing above = StandingOf(ParentOf(path));
    if (above.excluded || IsExcluded(path)) return;
    const bool included = IsIncluded(path);
    if (!included && above.left_out) return;
    if (const std::string_view kind = included ? "" : KindByExtension(file.path); !kind.empty()) {
      result_.skipped.push_back({file.path, fmt::format("{}, by its extension", kind)});
    } else {
      result_.files.push_back({std::move(file.path), file.size, included || above.included});
    }
  }

  // Says once why a folder is skipped.
  Standing StandingOf(const std::string& folder) {
    if (folder.empty()) return {};
    if (const auto known = folders_.find(folder); known != folders_.end()) return known->second;
    Standing standing = StandingOf(ParentOf(folder));
    standing.excluded = standing.excluded || IsExcluded(folder);
    if (!standing.excluded && IsIncluded(folder)) standing = {.included = true};
    if (!standing.excluded && !standing.included && !standing.left_out &&
        IsPartOfEnvironment(root_ / folder)) {
      standing.left_out = true;
      result_.skipped.push_back({root_ / folder, "a part of a Python environment"});
    }
    return folders_[folder] = standing;
  }

  bool IsExcluded(const std::string& path) {
    for (const PathGlob& glob : exclude_) {
      if (!glob.Matches(path)) continue;
      result_.skipped.push_back({root_ / path, fmt::format("excluded by '{}'", glob.text())});
      return true;
    }
    return false;
  }

  bool IsIncluded(const std::string& path) {
    bool included = false;
    for (const PathGlob& glob : include_) {
      if (!glob.Matches(path)) continue;
      used_.insert(&glob);
      included = true;
    }
    return included;
  }

  // Whether `include` opens a hidden or tool folder. Links are not followed, as they may loop.
  bool IsWanted(const fs::path& entry, const std::string& path) {
    if (std::ranges::none_of(include_, [&](const auto& glob) { return glob.LeadsInto(path); })) {
      return false;
    }
    if (IsRemote(entry)) return IsFolder(entry) && searched_.insert(entry).second;
    std::error_code ignored;
    return fs::is_directory(fs::symlink_status(entry, ignored)) &&
           searched_.insert(fs::canonical(entry, ignored)).second;
  }

  std::string Relative(const std::string& path) const {
    const size_t start = path.find_first_not_of('/', root_.native().size());
    return start == std::string::npos ? "" : path.substr(start);
  }

  static std::string ParentOf(const std::string& path) {
    const size_t slash = path.rfind('/');
    return slash == std::string::npos ? "" : path.substr(0, slash);
  }

  fs::path root_;
  std::vector<PathGlob> include_;
  std::vector<PathGlob> exclude_;
  std::set<const PathGlob*> used_;
  std::map<std::string, Standing> folders_;
  std::vector<fs::path> unsearched_;
  std::set<fs::path> searched_;  // Beyond the source's own walk.
  Selection result_;
};

Selection SelectNamedFile(const fs::path& path) {
  Walk walk = WalkPath(path);
  Selection selection{.skipped = std::move(walk.skipped), .failures = std::move(walk.failures)};
  for (const WalkedFile& file : walk.files) selection.files.push_back({file.path, file.size, true});
  return selection;
}

std::string FamilyOf(const fs::path& path) {
  std::string family = path;
  const auto name = family.end() - static_cast<ptrdiff_t>(path.filename().native().size());
  family.erase(std::remove_if(name, family.end(), IsDigit), family.end());
  return family;
}

}  // namespace

Selection SelectFiles(const SourceSpec& source) {
  RemoteFiles::Attachment attachment;
  if (RemoteFiles* remote = RemoteFilesOf(source.path)) attachment = remote->Attach(source.path);
  Selection selection = source.path != "-" && IsFolder(source.path) ? Selector(source).Run()
                                                                    : SelectNamedFile(source.path);
  std::ranges::move(attachment.skipped, std::back_inserter(selection.skipped));
  if (!attachment.failure.empty()) {
    selection.failures.push_back(source.path.string() + ": " + attachment.failure);
  }
  return selection;
}

std::string DataSetSieve::WhySkip(const fs::path& path) const {
  constexpr size_t kEnough = 200;
  const auto found = families_.find(FamilyOf(path));
  if (found == families_.end() || found->second.any_read || found->second.passed_over < kEnough) {
    return "";
  }
  // Any number of jobs may have died before their first step. Grid Engine writes "job.o1234".
  const std::string& family = found->first;
  if (IsAmong(family.substr(family.rfind('.') + 1), " log out err o e ")) return "";
  return fmt::format("taken for a data set, as the first {} files named like it are no logs",
                     kEnough);
}

void DataSetSieve::Record(const fs::path& path, bool was_read) {
  Family& family = families_[FamilyOf(path)];
  family.any_read = family.any_read || was_read;
  family.passed_over += was_read ? 0 : 1;
}

}  // namespace trainrules
