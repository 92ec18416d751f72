#include "readers/follow/followed_stream.h"

#include <algorithm>

namespace trainrules {
namespace {

class GrowingFile : public ByteSource {
 public:
  explicit GrowingFile(std::unique_ptr<ByteSource> file) : file_(std::move(file)) {}

  uint64_t size() const override { return file_->size(); }
  bool complete() const override { return false; }
  void ReadAt(uint64_t offset, std::span<char> into) const override { file_->ReadAt(offset, into); }

 private:
  std::unique_ptr<ByteSource> file_;
};

// Network file systems show the unwritten end of a growing file as zeros.
std::string WithoutFinalZeros(std::string bytes) {
  bytes.erase(bytes.find_last_not_of('\0') + 1);
  return bytes;
}

}  // namespace

std::unique_ptr<ByteSource> FollowedStream::GrowingStorage::Open(
    const std::filesystem::path& path) const {
  std::unique_ptr<ByteSource> file = LocalStorage().Open(path);
  if (is_complete) return file;
  return std::make_unique<GrowingFile>(std::move(file));
}

FollowedStream::FollowedStream(std::string run, SeriesTable& series, ThreadPool& pool,
                               Summaries& summaries)
    : run_(std::move(run)), summaries_(summaries), context_{storage_, pool, series} {}

void FollowedStream::Add(FilePlan plan) {
  due_.insert(files_.size());
  numbers_[plan.path] = files_.size();
  files_.push_back({std::move(plan)});
}

void FollowedStream::NoteChange(const std::string& path) {
  if (const auto number = numbers_.find(path); number != numbers_.end())
    due_.insert(number->second);
}

void FollowedStream::RetryWaiting() { due_.insert(waiting_.begin(), waiting_.end()); }

void FollowedStream::Complete() {
  storage_.is_complete = true;
  RetryWaiting();
}

bool FollowedStream::HasMark(File& file, bool renew) {
  constexpr uint64_t kMarkBytes = 256;
  if (file.plan.changes_in_place) return true;
  const std::unique_ptr<ByteSource> bytes = LocalStorage().Open(file.plan.path);
  const Mark& old = file.mark;
  if (bytes->ReadString(0, old.head.size()) != old.head ||
      bytes->ReadString(old.tail_offset, old.tail.size()) != old.tail) {
    return false;
  }
  if (!renew) return true;
  const uint64_t offset = bytes->size() - std::min(bytes->size(), kMarkBytes);
  Mark mark{WithoutFinalZeros(bytes->ReadString(0, kMarkBytes)),
            WithoutFinalZeros(bytes->ReadString(offset, kMarkBytes)), offset};
  if (!mark.tail.empty()) file.mark = std::move(mark);
  return true;
}

FollowedStream::Turn FollowedStream::Read(uint64_t budget) {
  const size_t number = *due_.begin();
  File& file = files_[number];
  const FileStamp stamp = FileStamp::Of(file.plan.path);
  Turn turn{.modified = stamp.modified()};
  Progress progress = Progress::kDone;
  if (file.is_done) {
    turn.is_broken = stamp.exists &&
                     (stamp.size != file.stamp.size || stamp.modified_ns != file.stamp.modified_ns);
  } else {
    const bool is_first_turn = !file.reader;
    turn.is_broken = stamp.exists &&
                     (stamp.size < file.stamp.size || (file.plan.changes_in_place && file.reader &&
                                                       stamp.inode != file.stamp.inode));
    file.stamp = stamp;
    if (!turn.is_broken) progress = ReadFile(file, budget, turn);
    // A reader may have needed the file before its own, to tell what is new in it.
    if (is_first_turn && number > 0 && !file.plan.is_checkpoint &&
        files_[number - 1].stamp.exists && !FileStamp::Of(files_[number - 1].plan.path).exists) {
      turn.is_broken = true;
    }
  }
  if (progress != Progress::kMore) due_.erase(number);
  if (progress == Progress::kWaiting) waiting_.insert(number);
  if (progress == Progress::kDone) {
    waiting_.erase(number);
    file = {.plan = {file.plan.path}, .is_done = true, .stamp = file.stamp};
  }
  return turn;
}

Progress FollowedStream::ReadFile(File& file, uint64_t budget, Turn& turn) {
  const FilePlan& plan = file.plan;
  Batch& batch = turn.batch;
  Progress progress = Progress::kDone;
  try {
    if (plan.is_checkpoint && summaries_.Load(plan, file.stamp, context_.series, batch))
      return progress;
    if (!file.stamp.exists || !plan.open) return progress;
    if (!file.reader) file.reader = plan.open(context_, plan.origin);
    turn.is_broken = !HasMark(file, /*renew=*/true);
    if (turn.is_broken) return progress;
    progress = file.reader->Read(budget, batch);
    turn.is_broken = !HasMark(file, /*renew=*/false);
  } catch (const std::exception& error) {
    // It is read afresh at its next change, so a passing failure loses nothing for good.
    batch.problems.push_back({Problem::Kind::kDamage, plan.path, std::nullopt, error.what()});
    progress = Progress::kDone;
  }
  const bool is_damaged =
      std::ranges::count(batch.problems, Problem::Kind::kDamage, &Problem::kind) > 0;
  if (is_damaged && progress == Progress::kDone) {
    // What was deleted or rewritten under the reader is not damaged.
    const FileStamp after = FileStamp::Of(plan.path);
    if (!after.exists) batch.problems.clear();
    turn.is_broken = turn.is_broken || (after.exists && after != file.stamp);
  } else if (plan.is_checkpoint && progress == Progress::kDone && !turn.is_broken) {
    summaries_.Save(run_, plan, file.stamp, batch);
  }
  return progress;
}

}  // namespace trainrules
