#include "cli/watch/ledger.h"

#include <algorithm>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <utility>

#include "cli/config/origins.h"
#include "outputs/terminal.h"
#include "readers/io/replace_file.h"
#include "readers/io/sealed.h"

namespace trainrules {
namespace {

constexpr uint32_t kFormatVersion = 1;

// Fields may be added, but never renumbered. 1 and 15 are the seal's.
enum FileField : uint8_t { kRun = 2, kPublished };
enum RunField : uint8_t { kName = 1, kNameForIds, kJobs, kMarks, kIsLive, kHasAlerted, kPause };

bool ShareAny(const std::set<uint64_t>& some, const std::set<uint64_t>& others) {
  return std::ranges::any_of(some, [&](uint64_t mark) { return others.contains(mark); });
}

// Whether some place in a log now holds another point than it did.
bool Contradict(const std::set<uint64_t>& now, const std::set<uint64_t>& before) {
  return std::ranges::any_of(now, [&](uint64_t mark) {
    const auto other = before.lower_bound(mark >> 32 << 32);
    return !before.contains(mark) && other != before.end() && *other >> 32 == mark >> 32;
  });
}

}  // namespace

Ledger::Ledger(std::optional<std::filesystem::path> path) : path_(std::move(path)) {
  if (!path_) return;
  const std::string bytes = ReadOrNothing(*path_);
  const uint32_t version = SealedVersion(bytes);
  if (version > kFormatVersion) {
    throw UsageError(Printable(path_->string()) + ": error: a later release wrote this state");
  }
  if (version > 0) Load(bytes);
}

void Ledger::Load(const std::string& bytes) {
  for (protozero::pbf_reader file(bytes); file.next();) {
    if (file.tag() == kPublished) {
      published_.insert(file.get_string());
    } else if (file.tag() != kRun) {
      file.skip();
    } else {
      std::string name;
      Record record;
      for (protozero::pbf_reader run = file.get_message(); run.next();) {
        if (run.tag() == kName || run.tag() == kNameForIds) {
          std::string& text = run.tag() == kName ? name : record.name_for_ids;
          text = run.get_string();
        } else if (run.tag() == kJobs) {
          record.jobs = run.get_uint64();
        } else if (run.tag() == kPause) {
          record.pause = run.get_double();
        } else if (run.tag() == kMarks) {
          record.marks.insert(run.get_fixed64());
        } else if (run.tag() == kIsLive || run.tag() == kHasAlerted) {
          bool& flag = run.tag() == kIsLive ? record.is_live : record.has_alerted;
          flag = run.get_bool();
        } else {
          run.skip();
        }
      }
      runs_[name] = std::move(record);
    }
  }
}

const std::string& Ledger::NameForIds(const std::string& run, const std::set<uint64_t>& marks,
                                      const std::function<bool(const std::string&)>& exists) {
  Record& record = runs_[run];
  if (record.name_for_ids.empty()) record.name_for_ids = run;
  if (std::ranges::includes(record.marks, marks)) return record.name_for_ids;
  if (Contradict(marks, record.marks)) Retire(run);
  if (!ShareAny(marks, record.marks)) {
    const auto renamed = std::ranges::find_if(runs_, [&](const auto& other) {
      return other.second.has_alerted && ShareAny(marks, other.second.marks) &&
             !exists(other.first);
    });
    if (renamed != runs_.end()) {
      record = renamed->second;
      // A job that takes the old name must not share these ids.
      Retire(renamed->first);
    } else {
      if (!record.marks.empty() && record.has_alerted) {
        record.name_for_ids = run + "#" + std::to_string(++record.jobs);
      }
      record.marks.clear();
    }
  }
  record.marks.insert(marks.begin(), marks.end());
  has_changed_ = has_changed_ || record.has_alerted;
  return record.name_for_ids;
}

void Ledger::Retire(const std::string& run) {
  Record& record = runs_[run];
  record.marks = {0};  // No log has this one.
  record.is_live = false;
  has_changed_ = true;
}

double Ledger::PauseOf(const std::string& run) const {
  const auto record = runs_.find(run);
  return record == runs_.end() ? kUnknown : record->second.pause;
}

void Ledger::SetPause(const std::string& run, double seconds) {
  // Small rises are not worth a write.
  if (!IsKnown(seconds) || seconds <= 1.2 * PauseOf(run)) return;
  runs_[run].pause = seconds;
  has_changed_ = true;
}

bool Ledger::WasLive(const std::string& run) const {
  const auto record = runs_.find(run);
  return record != runs_.end() && record->second.is_live;
}

void Ledger::SetLive(const std::string& run, bool is_live) {
  if (WasLive(run) == is_live) return;
  runs_[run].is_live = is_live;
  has_changed_ = true;
}

void Ledger::NotePublished(const std::string& id, const std::string& run) {
  if (!published_.insert(id).second) return;
  runs_[run].has_alerted = true;
  has_changed_ = true;
}

void Ledger::Save() {
  if (!has_changed_ || !path_) return;
  std::string fields;
  protozero::pbf_writer file(fields);
  for (const auto& [name, record] : runs_) {
    if (!record.has_alerted && !record.is_live) continue;
    protozero::pbf_writer run(file, kRun);
    run.add_string(kName, name);
    run.add_string(kNameForIds, record.name_for_ids);
    run.add_uint64(kJobs, record.jobs);
    for (const uint64_t mark : record.marks) run.add_fixed64(kMarks, mark);
    run.add_double(kPause, record.pause);
    run.add_bool(kIsLive, record.is_live);
    run.add_bool(kHasAlerted, record.has_alerted);
  }
  for (const std::string& id : published_) file.add_string(kPublished, id);
  try {
    ReplaceFile(*path_, Seal(kFormatVersion, fields));
    has_changed_ = false;
  } catch (const std::system_error&) {
    // The state's database, on the same disk, reports it.
  }
}

}  // namespace trainrules
