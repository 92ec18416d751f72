#include "readers/follow/summaries.h"

#include <algorithm>
#include <utility>

#include "model/alert.h"
#include "readers/follow/summary_format.h"
#include "readers/io/replace_file.h"
#include "readers/io/sealed.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostBytesInMemory = 16 << 20;

}  // namespace

Summaries::Summaries(std::optional<fs::path> folder) : folder_(std::move(folder)) {
  if (!folder_) return;
  std::error_code error;
  for (fs::directory_iterator entry(*folder_, error), end; !error && entry != end;
       entry.increment(error)) {
    if (auto head = summary::DecodeHead(ReadOrNothing(entry->path()))) {
      const std::string path = head->file.path;
      entries_[path] = {std::move(head->run), std::move(head->file)};
    }
  }
}

fs::path Summaries::PathOf(const std::string& file) const {
  return folder_.value_or("") / (AlertId(file, "", 0, 0) + ".pb");
}

void Summaries::Save(const std::string& run, const FilePlan& file, const FileStamp& stamp,
                     const Batch& batch) {
  Entry entry{run, file, summary::Encode({run, file, stamp}, batch)};
  entry.file.open = nullptr;
  entry.file.resumable_step.reset();
  if (folder_) {
    try {
      ReplaceFile(PathOf(file.path), std::exchange(entry.bytes, {}));
    } catch (const std::system_error&) {
      return;  // The state's database reports a full or read-only disk.
    }
  }
  const std::lock_guard lock(mutex_);
  if (const auto old = entries_.extract(file.path)) bytes_in_memory_ -= old.mapped().bytes.size();
  if (bytes_in_memory_ + entry.bytes.size() > kMostBytesInMemory) return;
  bytes_in_memory_ += entry.bytes.size();
  entries_[file.path] = std::move(entry);
}

bool Summaries::Load(const FilePlan& file, const FileStamp& stamp, SeriesTable& series,
                     Batch& batch) const {
  std::string bytes;
  {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(file.path);
    if (entry == entries_.end()) return false;
    bytes = entry->second.bytes;
  }
  if (folder_) bytes = ReadOrNothing(PathOf(file.path));
  const std::optional<summary::Head> head = summary::DecodeHead(bytes);
  if (!head) return false;
  const bool is_same =
      head->stamp.size == stamp.size && head->stamp.modified_ns == stamp.modified_ns;
  return (is_same || !stamp.exists) &&
         summary::DecodeBatch(bytes, file, stamp.exists, series, batch);
}

void Summaries::AddDeleted(RunPlan& run) {
  const std::lock_guard lock(mutex_);
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const FilePlan& file = entry->second.file;
    const auto stream = std::ranges::find_if(run.streams, [&](const StreamPlan& one) {
      return one.front().is_checkpoint && one.front().source == file.source;
    });
    const bool has_stream = stream != run.streams.end();
    if (entry->second.run != run.name ||
        (has_stream && std::ranges::count(*stream, file.path, &FilePlan::path) > 0)) {
      ++entry;
      continue;
    }
    // One that is still there under another name was only renamed.
    const auto is_twin = [&](const FilePlan& other) {
      return other.open && other.order == file.order &&
             other.path.filename() == file.path.filename();
    };
    if (has_stream && stream->back().order > file.order && std::ranges::none_of(*stream, is_twin)) {
      stream->insert(std::ranges::upper_bound(*stream, file.order, {}, &FilePlan::order), file);
      ++entry;
      continue;
    }
    std::error_code ignored;
    if (folder_) fs::remove(PathOf(entry->first), ignored);
    bytes_in_memory_ -= entry->second.bytes.size();
    entry = entries_.erase(entry);
  }
}

}  // namespace trainrules
