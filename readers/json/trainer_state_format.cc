#include "readers/json/trainer_state_format.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <utility>

#include "model/text.h"
#include "readers/json/list_reader.h"
#include "readers/remote/paths.h"
#include "readers/tables/survey.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHistoryKey = "log_history";

// FNV-1a, blind to indentation.
uint64_t Fingerprint(std::string_view entry) {
  uint64_t hash = 0xCBF2'9CE4'8422'2325;
  for (const char c : entry) {
    if (!IsSpace(c)) hash = (hash ^ static_cast<uint8_t>(c)) * 0x100'0000'01B3;
  }
  return hash;
}

// Takes the fingerprints of an earlier copy's entries, and gives no samples.
class EarlierCopy : public LineReader {
 public:
  EarlierCopy(const fs::path& path, const ReadContext& context) : LineReader(path, context) {}

  bool is_whole() const { return framer_.closed(); }
  // Whether this is the next entry here, as all were that came before it.
  bool ContinuesWith(uint64_t fingerprint) {
    const bool same = next_ < fingerprints_.size() && fingerprints_[next_] == fingerprint;
    next_ = same ? next_ + 1 : fingerprints_.size();
    return same;
  }

 private:
  void OnLine(const Line& line, Batch& /*batch*/) override {
    framer_.Add(line, [this](std::string_view entry, tables::Position) {
      fingerprints_.push_back(Fingerprint(entry));
    });
  }

  json::ListFramer framer_{kHistoryKey};
  std::vector<uint64_t> fingerprints_;
  size_t next_ = 0;
};

// Gives the entries from where a copy of the history parts from the copy before it. It reads that
// copy itself, since the readers of one stream run side by side.
class CopyReader : public Reader {
 public:
  CopyReader(const tables::TableSpec& spec, std::vector<fs::path> earlier,
             const ReadContext& context, const Origin& origin)
      : context_(context),
        unread_(std::move(earlier)),
        entries_(spec, kHistoryKey, context, origin,
                 [this](std::string_view entry) { return WasGiven(entry); }) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    while (!unread_.empty()) {
      if (!current_) current_ = std::make_unique<EarlierCopy>(unread_.back(), context_);
      const Progress progress = ReadEarlier(budget);
      if (progress != Progress::kDone && !current_->is_whole()) return progress;
      // A copy that was cut off may hold less than the one before it.
      unread_.resize(current_->is_whole() ? 0 : unread_.size() - 1);
      earlier_.push_back(std::move(current_));
    }
    return entries_.Read(budget, batch);
  }

 private:
  // That file's own reader reports what is wrong with it.
  Progress ReadEarlier(uint64_t budget) {
    try {
      Batch ignored;
      return current_->Read(budget, ignored);
    } catch (const ReadError&) {
      return Progress::kDone;
    }
  }

  bool WasGiven(std::string_view entry) {
    if (earlier_.empty()) return false;
    const uint64_t fingerprint = Fingerprint(entry);
    std::erase_if(earlier_, [&](const auto& copy) { return !copy->ContinuesWith(fingerprint); });
    return !earlier_.empty();
  }

  const ReadContext& context_;
  std::vector<fs::path> unread_;
  std::unique_ptr<EarlierCopy> current_;
  std::vector<std::unique_ptr<EarlierCopy>> earlier_;
  json::ListReader entries_;
};

std::optional<int64_t> CheckpointStep(std::string_view folder) {
  constexpr std::string_view kPrefix = "checkpoint-";
  if (folder.starts_with("tmp-")) folder.remove_prefix(4);  // Not yet renamed.
  if (!folder.starts_with(kPrefix)) return std::nullopt;
  int64_t step = 0;
  const char* const end = folder.data() + folder.size();
  const auto result = std::from_chars(folder.data() + kPrefix.size(), end, step);
  return result.ec == std::errc() && result.ptr == end ? std::optional(step) : std::nullopt;
}

bool HasHistory(Candidate& file) {
  const tables::Head head(file);
  json::ListFramer framer(kHistoryKey);
  bool opened = false;
  for (const std::string_view line : head.lines()) {
    if (Trim(line).empty() || tables::IsRemark(line)) continue;
    if (!std::exchange(opened, true) && !Trim(line).starts_with('{')) return false;
    framer.Add({line}, [](std::string_view, tables::Position) {});
    if (framer.found()) return true;
  }
  return false;
}

class TrainerStateFormat : public Format {
 public:
  std::string_view name() const override { return "hf-trainer-state"; }
  std::string_view description() const override { return "Hugging Face's trainer_state.json"; }

  std::optional<Claim> Recognise(Candidate& file) override {
    if (file.head().find('{') == std::string_view::npos || !HasHistory(file)) return std::nullopt;
    const fs::path parent = file.absolute().parent_path();
    const std::optional<int64_t> step = CheckpointStep(parent.filename().native());
    const fs::path folder = step ? parent.parent_path() : parent;
    // The copy beside the checkpoints is written when training ends.
    const int64_t order = step.value_or(std::numeric_limits<int64_t>::max());

    std::shared_ptr<Copies>& copies = runs_[folder / file.path().filename()];
    if (!copies) {
      const fs::path pattern =
          file.path().parent_path() / "../checkpoint-*" / file.path().filename();
      copies = std::make_shared<Copies>(Copies{step ? NormalForm(pattern) : file.path()});
    }
    const Copies::Place place{order, copies->paths.size()};
    copies->paths[place] = file.path();

    const tables::TableSpec spec{file.path(), file.source().step, false,
                                 tables::Notation::WithDecimalPoint()};
    return Claim{.open =
                     [spec, copies, place](const ReadContext& context, const Origin& origin) {
                       return std::make_unique<CopyReader>(
                           spec,
                           context.as_written ? std::vector<fs::path>() : copies->Before(place),
                           context, origin);
                     },
                 .source = copies->source,
                 .folder = folder,
                 .order = order,
                 .is_told_by_name = true};
  }

 private:
  // Those of one run. Complete once discovery is, which is before any is read.
  struct Copies {
    using Place = std::pair<int64_t, size_t>;

    std::vector<fs::path> Before(Place place) const {
      std::vector<fs::path> earlier;
      for (auto it = paths.begin(); it->first != place; ++it) earlier.push_back(it->second);
      return earlier;
    }

    fs::path source;
    std::map<Place, fs::path> paths;
  };

  std::map<fs::path, std::shared_ptr<Copies>> runs_;
};

}  // namespace

std::unique_ptr<Format> MakeTrainerStateFormat() { return std::make_unique<TrainerStateFormat>(); }

}  // namespace trainrules
