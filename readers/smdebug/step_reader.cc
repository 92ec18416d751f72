#include "readers/smdebug/step_reader.h"

#include <fmt/core.h>

#include <utility>

#include "readers/io/files.h"
#include "readers/remote/remote_files.h"
#include "readers/smdebug/reductions.h"

namespace trainrules::smdebug {

StepReader::StepReader(StepFiles files, std::shared_ptr<Collections> collections,
                       const ReadContext& context, const Origin& origin)
    : files_(std::move(files)),
      collections_(std::move(collections)),
      context_(context),
      origin_(origin),
      events_(files_.events, context,
              [this](std::string_view name, Kind kind, Mode mode) -> const Series& {
                return FindSeries(name, kind, mode);
              }) {}

Progress StepReader::Read(uint64_t budget, Batch& batch) {
  if (!started_) {
    step_.Clear();
    if (!collections_->Load(context_.storage, step_) || !LoadIndex()) return Progress::kWaiting;
    started_ = true;
  }
  // Reading on to the end of the step lets threads work on several steps at once.
  Progress progress = Progress::kMore;
  while (progress == Progress::kMore) progress = ReadEvents(budget);
  if (progress == Progress::kWaiting) return progress;

  AddShapes();
  if (!context_.as_written) {
    MergeReductions(step_, [this](std::string_view base, Mode mode) -> const Series& {
      return FindSeries(base, Kind::kTensor, mode);
    });
  }
  batch = std::move(step_);
  return Progress::kDone;
}

bool StepReader::LoadIndex() {
  // The event file is renamed into place first, so a killed job can leave it without an index.
  if (!Exists(files_.index)) return true;
  std::unique_ptr<ByteSource> file;
  try {
    file = context_.storage.Open(files_.index);
    index_ = ParseStepIndex(*file);
    step_.bytes += file->size();
  } catch (const ReadError& error) {
    if (file && !file->complete()) return false;
    step_.problems.push_back(
        {Problem::Kind::kDamage, files_.index, std::nullopt, error.what(), files_.step});
  }
  return true;
}

Progress StepReader::ReadEvents(uint64_t budget) {
  const uint64_t promised = index_ ? index_->event_file_bytes : 0;
  const auto lose = [this](std::optional<uint64_t> offset, std::string message) {
    step_.problems.push_back(
        {Problem::Kind::kDamage, files_.events, offset, std::move(message), files_.step});
    return Progress::kDone;
  };
  try {
    if (!Exists(files_.events)) {
      if (promised == 0) return Progress::kDone;
      // A listing is not of one moment, and uploads come in any order.
      RemoteFiles* remote = RemoteFilesOf(files_.events);
      if (remote != nullptr && !context_.storage.Open(files_.index)->complete()) {
        return Progress::kWaiting;
      }
      if (remote == nullptr || !remote->HasAppeared(files_.events)) {
        return lose(std::nullopt, "the file is missing, but its index lists tensors");
      }
    }
    const Progress progress = events_.Read(budget, step_);
    if (progress == Progress::kDone && events_.offset() < promised) {
      return lose(events_.offset(),
                  fmt::format("the file ends early: its index lists {} bytes", promised));
    }
    const bool all_there = index_ && events_.offset() >= promised;
    return progress == Progress::kWaiting && all_there ? Progress::kDone : progress;
  } catch (const ReadError& error) {
    return lose(events_.offset(), error.what());
  }
}

void StepReader::AddShapes() {
  if (!index_) return;
  const double time = step_.samples.empty() ? kUnknown : step_.samples.back().time;
  for (const ShapeEntry& entry : index_->shapes) {
    auto tensor = std::make_shared<Tensor>();
    tensor->shape = entry.shape;
    tensor->mode_step = index_->mode_step;
    double& count = (*tensor)[Statistic::kCount];
    count = 1;
    for (const int64_t size : entry.shape) count *= static_cast<double>(size);
    const Series& series = FindSeries(entry.name, Kind::kTensor, index_->mode);
    step_.Add({&series, files_.step, time}, std::move(tensor));
  }
}

const Series& StepReader::FindSeries(std::string_view name, Kind kind, Mode mode) {
  // Nodes that each write a trial of their own all call their worker "worker_0".
  const std::string worker =
      origin_.worker.empty() ? files_.worker : origin_.worker + "/" + files_.worker;
  return context_.series.Intern({std::string(name), worker, "", origin_.label, mode, kind}, [&] {
    const auto reduction = ParseReductionName(name);
    return collections_->Of(std::string(reduction ? reduction->base : name));
  });
}

}  // namespace trainrules::smdebug
