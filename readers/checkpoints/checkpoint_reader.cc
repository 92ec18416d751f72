#include "readers/checkpoints/checkpoint_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/format.h"
#include "readers/kernels/probe.h"

namespace trainrules::checkpoints {
namespace {

uint64_t WholeSize(const Contents& contents) {
  uint64_t size = 0;
  for (const Blob& blob : contents.blobs) size = std::max(size, blob.extent.end());
  return size;
}

// Has a result for each tensor, but reads only those whose series needs it.
std::vector<TensorScan> ScanTensors(const ByteSource& file, const Contents& contents,
                                    const std::vector<const Series*>& series, ThreadPool& pool) {
  std::vector<std::vector<const SavedTensor*>> by_blob(contents.blobs.size());
  for (size_t i = 0; i < contents.tensors.size(); ++i) {
    const SavedTensor& tensor = contents.tensors[i];
    if (series[i]->needs_statistics) by_blob[tensor.blob].push_back(&tensor);
  }
  std::vector<TensorScan> scans(contents.tensors.size());
  pool.ParallelFor(by_blob.size(), [&](size_t blob) {
    const std::vector<const SavedTensor*>& tensors = by_blob[blob];
    if (tensors.empty()) return;
    std::vector<TensorScan> results = ScanBlob(file, contents.blobs[blob], tensors, pool);
    for (size_t i = 0; i < tensors.size(); ++i) {
      scans[static_cast<size_t>(tensors[i] - contents.tensors.data())] = std::move(results[i]);
    }
  });
  return scans;
}

}  // namespace

CheckpointReader::CheckpointReader(CheckpointFile file, const ReadContext& context, Origin origin)
    : file_(std::move(file)), context_(context), origin_(std::move(origin)), problems_(file_.path) {
  problems_.PassedStep(file_.step);
}

Progress CheckpointReader::Read(uint64_t /*budget*/, Batch& batch) {
  std::unique_ptr<ByteSource> file;
  Contents contents;
  try {
    file = context_.storage.Open(file_.path);
    if (!file->complete() && file->size() < awaited_size_) return Progress::kWaiting;
    contents = ListContents(*file);
  } catch (const ReadError& error) {
    if (file && !file->complete()) {
      awaited_size_ = file->size() + 1;
      return Progress::kWaiting;
    }
    problems_.Damage(batch, std::nullopt, error.what());
    return Progress::kDone;
  }

  awaited_size_ = WholeSize(contents);
  if (file->size() < awaited_size_) {
    if (!file->complete()) return Progress::kWaiting;
    const size_t lost = std::erase_if(contents.tensors, [&](const SavedTensor& tensor) {
      return contents.blobs[tensor.blob].extent.end() > file->size();
    });
    problems_.Damage(batch, file->size(),
                     fmt::format("the file is cut off: it should have {} bytes, and lacks {}",
                                 awaited_size_, FormatCount(lost, "tensor")));
  }
  for (const Omission& omission : contents.damaged) Report(omission, std::nullopt, batch);
  ReadTensors(*file, contents, batch);
  batch.bytes += file->size();
  return Progress::kDone;
}

void CheckpointReader::ReadTensors(const ByteSource& file, const Contents& contents, Batch& batch) {
  std::vector<const Series*> series;
  series.reserve(contents.tensors.size());
  for (const SavedTensor& saved : contents.tensors) {
    series.push_back(&context_.series.Intern(
        {NameOr(saved.name), origin_.worker, "", origin_.label, origin_.mode, Kind::kTensor}));
  }
  const std::vector<TensorScan> scans = ScanTensors(file, contents, series, context_.pool);

  std::vector<Omission> unsupported = contents.unsupported;
  for (size_t i = 0; i < scans.size(); ++i) {
    const SavedTensor& saved = contents.tensors[i];
    const TensorScan& scan = scans[i];
    if (scan.outcome == TensorScan::Outcome::kDamaged) {
      Report({saved.name, scan.reason}, contents.blobs[saved.blob].extent.offset, batch);
    } else if (scan.outcome == TensorScan::Outcome::kUnsupported) {
      unsupported.push_back({saved.name, scan.reason});
    } else {
      auto tensor = std::make_shared<Tensor>();
      tensor->dtype = saved.dtype;
      tensor->shape = saved.shape;
      (*tensor)[Statistic::kCount] = static_cast<double>(CountElements(saved.shape).value());
      if (series[i]->needs_statistics) scan.moments.StoreIn(*tensor);
      if (const ElementNeeds& needs = series[i]->needs_elements; needs.whole) {
        tensor->elements = std::make_shared<const Elements>(
            Elements{.whole = WholeOf(file, contents.blobs[saved.blob], saved)});
      } else if (needs.Any()) {
        Probe(needs, ElementsOf(file, contents.blobs[saved.blob], saved), *tensor);
      }
      batch.Add({series[i], file_.step, kUnknown, scan.value}, std::move(tensor));
    }
  }
  NoteUnsupported(unsupported, batch);
}

void CheckpointReader::Report(const Omission& omission, std::optional<uint64_t> offset,
                              Batch& batch) {
  problems_.Damage(batch, offset, fmt::format("'{}' {}", NameOr(omission.name), omission.reason));
}

// A healthy checkpoint can hold these, so they raise no alert.
void CheckpointReader::NoteUnsupported(const std::vector<Omission>& omissions, Batch& batch) {
  constexpr size_t kMostNamed = 5;
  if (omissions.empty()) return;
  std::string message = FormatCount(omissions.size(), "tensor") + " not read";
  for (size_t i = 0; i < std::min(omissions.size(), kMostNamed); ++i) {
    message += fmt::format("{} '{}' {}", i == 0 ? ':' : ';', NameOr(omissions[i].name),
                           omissions[i].reason);
  }
  if (omissions.size() > kMostNamed) message += "; and others";
  problems_.Note(batch, std::nullopt, std::move(message));
}

std::string CheckpointReader::NameOr(const std::string& name) const {
  return name.empty() ? file_.bare_name : name;
}

}  // namespace trainrules::checkpoints
