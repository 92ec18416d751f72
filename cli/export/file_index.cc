#include "cli/export/file_index.h"

#include <algorithm>
#include <utility>

#include "readers/follow/file_stamp.h"

namespace trainrules {
namespace {

constexpr uint64_t kBudget = 64 << 10;
// A log's last line may have been read when it was half written.
constexpr uint64_t kRepeatedSamples = 1024;

// The bytes of a file from `start` up to `end`, as if they were all of it.
struct Cut {
  uint64_t start = 0;
  uint64_t end = UINT64_MAX;
  bool may_grow = false;
};

class CutFile : public ByteSource {
 public:
  CutFile(std::unique_ptr<ByteSource> file, Cut cut) : file_(std::move(file)), cut_(cut) {}

  uint64_t size() const override {
    return std::clamp(file_->size(), cut_.start, cut_.end) - cut_.start;
  }
  bool complete() const override { return !cut_.may_grow; }
  void ReadAt(uint64_t offset, std::span<char> into) const override {
    file_->ReadAt(cut_.start + offset, into);
  }

 private:
  std::unique_ptr<ByteSource> file_;
  Cut cut_;
};

class CutStorage : public Storage {
 public:
  CutStorage(const Storage& storage, Cut cut) : storage_(storage), cut_(cut) {}

  std::unique_ptr<ByteSource> Open(const std::filesystem::path& path) const override {
    return std::make_unique<CutFile>(storage_.Open(path), cut_);
  }

 private:
  const Storage& storage_;
  Cut cut_;
};

}  // namespace

// A reader with all that it refers to.
class FileIndex::Reading {
 public:
  Reading(const FileIndex& file, Cut cut, SeriesTable::Placer declare_needs)
      : storage_(file.storage_, cut),
        series_(std::move(declare_needs)),
        context_{storage_, file.pool_, series_, /*as_written=*/true},
        origin_(file.plan_.origin),
        reader_(file.plan_.open(context_, origin_)) {}

  // Returns whether there is more for now.
  bool Next(Batch& batch) {
    batch.Clear();
    return reader_->Read(kBudget, batch) == Progress::kMore;
  }

 private:
  CutStorage storage_;
  SeriesTable series_;
  ReadContext context_;
  Origin origin_;
  std::unique_ptr<Reader> reader_;
};

FileIndex::FileIndex(FilePlan plan, const Storage& storage, ThreadPool& pool, bool may_grow)
    : plan_(std::move(plan)), storage_(storage), pool_(pool), may_grow_(may_grow) {}

FileIndex::~FileIndex() = default;

bool FileIndex::Update(const FilePlan& plan, bool whole, const SampleSink& sink,
                       std::vector<Problem>& problems) {
  try {
    const auto file = storage_.Open(plan.path);
    const int64_t modified = FileStamp::Of(plan.path).modified_ns;
    if (size_ == file->size() && modified_ == modified && !plan.changes_in_place) return false;

    const bool has_grown = size_ && file->size() > *size_ && !plan.changes_in_place &&
                           !plan.is_checkpoint && plan.format != "smdebug";
    size_ = file->size();
    modified_ = modified;
    if (!header_) header_ = tfevents::HookHeaderAt(file->ReadString(0, Candidate::kHeadBytes));
    uint64_t known_samples = 0;
    if (!reading_ || !has_grown) {
      if (has_grown) known_samples = samples_ - std::min(samples_, kRepeatedSamples);
      Start(plan, *file, whole);
    }
    ReadOn(known_samples, sink, problems);
    if (!has_parts_ || !may_grow_) reading_.reset();
  } catch (const ReadError& error) {
    problems.push_back({Problem::Kind::kDamage, plan.path, std::nullopt, error.what()});
    reading_.reset();
  }
  return true;
}

void FileIndex::Start(const FilePlan& plan, const ByteSource& file, bool whole) {
  plan_ = plan;
  const bool is_gzipped = file.ReadString(0, 2) == "\x1f\x8b";
  has_parts_ = (plan.format == "trainrules" || plan.format == "tensorboard") && !is_gzipped;
  part_starts_ = {0};
  samples_ = 0;
  reading_ = std::make_unique<Reading>(*this, Cut{.may_grow = has_parts_ && may_grow_},
                                       [whole](Series& series) {
                                         series.needs_statistics = whole;
                                         series.needs_elements.whole = whole;
                                       });
}

void FileIndex::ReadOn(uint64_t known_samples, const SampleSink& sink,
                       std::vector<Problem>& problems) {
  std::map<const Series*, uint64_t> counts;
  Batch batch;
  for (bool more = true; more;) {
    more = reading_->Next(batch);
    for (const Sample& sample : batch.samples) {
      const SamplePlace place{part_starts_.size() - 1, counts[sample.series]++};
      if (samples_++ >= known_samples) sink(sample, place);
    }
    if (has_parts_ && batch.bytes > 0) {
      part_starts_.push_back(part_starts_.back() + batch.bytes);
      counts.clear();
    }
    ends_job_ = ends_job_ || batch.ends_job;
    for (Problem& problem : batch.problems) {
      ends_job_ = ends_job_ || problem.message.starts_with(tfevents::kFailedJobNote);
      problems.push_back(std::move(problem));
    }
  }
}

std::shared_ptr<const Tensor> FileIndex::Fetch(const SeriesKey& key, SamplePlace place) const {
  const auto is_wanted = [&](SeriesKey found) {
    if (has_parts_) found.worker = key.worker;  // It may be named only at the start of the file.
    return found == key;
  };
  Cut cut;
  if (has_parts_) {
    if (place.part >= part_starts_.size() - 1) throw ReadError("the file has no such part");
    cut = {part_starts_[place.part], part_starts_[place.part + 1]};
  }
  Reading reading(*this, cut, [&](Series& series) {
    series.needs_statistics = series.needs_elements.whole = is_wanted(series);
  });
  std::string cause = "the tensor is no longer in the file";
  uint64_t seen = 0;
  Batch batch;
  for (bool more = true; more;) {
    more = reading.Next(batch);
    for (const Sample& sample : batch.samples) {
      if (sample.series->needs_elements.whole && seen++ == place.nth && sample.tensor != nullptr) {
        return sample.tensor->shared_from_this();
      }
    }
    if (!batch.problems.empty()) cause = batch.problems.back().message;
  }
  throw ReadError(cause);
}

}  // namespace trainrules
