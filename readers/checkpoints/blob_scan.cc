#include "readers/checkpoints/blob_scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "readers/checkpoints/zip.h"
#include "readers/io/crc32c.h"
#include "readers/kernels/probe.h"
#include "readers/kernels/reduce.h"

namespace trainrules::checkpoints {
namespace {

using Outcome = TensorScan::Outcome;

// Overlapping views let a small file declare any amount of work.
constexpr uint64_t kMostPasses = 32;
constexpr uint64_t kFreeBytes = 64 << 10;

// A tensor's elements in the order that reads best, which changes no statistic.
struct View {
  struct Axis {
    uint64_t stride = 0;  // In bytes.
    uint64_t size = 0;
    friend auto operator<=>(const Axis&, const Axis&) = default;
  };

  DType dtype = DType::kNone;
  std::endian order = std::endian::little;
  uint64_t offset = 0;
  uint64_t run = 0;        // Bytes that follow one another.
  std::vector<Axis> axes;  // Along which the run recurs, the smallest stride first.
  uint64_t bytes = 0;      // Of all runs.
  uint64_t repeats = 1;    // How often zero strides make each element count.

  friend auto operator<=>(const View&, const View&) = default;
};

// Empty if the tensor reaches outside its blob.
std::optional<View> ViewOf(const SavedTensor& tensor, uint64_t blob_size) {
  const uint64_t width = Describe(tensor.dtype).size;
  const uint64_t count = CountElements(tensor.shape).value();
  View view{.dtype = tensor.dtype, .order = tensor.order};
  if (count == 0) return view;
  view.offset = tensor.offset;
  view.run = tensor.strides.empty() ? count * width : width;
  if (view.offset > blob_size || view.run > blob_size - view.offset) return std::nullopt;

  uint64_t room = blob_size - view.offset - view.run;
  for (size_t i = 0; i < tensor.strides.size(); ++i) {
    const auto size = static_cast<uint64_t>(tensor.shape[i]);
    const auto stride = static_cast<uint64_t>(tensor.strides[i]);
    if (size == 1 || stride == 0) {
      view.repeats *= size;
      continue;
    }
    if (stride > room / width / (size - 1)) return std::nullopt;
    room -= stride * width * (size - 1);
    view.axes.push_back({stride * width, size});
  }
  std::sort(view.axes.begin(), view.axes.end());
  while (!view.axes.empty() && view.axes.front().stride == view.run) {
    view.run *= view.axes.front().size;
    view.axes.erase(view.axes.begin());
  }
  view.bytes = count / view.repeats * width;
  return view;
}

// Reduces elements that come in pieces of any size, in blocks that do not depend on those sizes.
class Accumulator {
 public:
  explicit Accumulator(const View& view) : view_(view) {}

  void Add(std::string_view bytes) {
    constexpr size_t kBlockBytes = 64 << 10;
    while (!bytes.empty()) {
      const size_t length = std::min(bytes.size(), kBlockBytes - block_.size());
      block_.append(bytes.substr(0, length));
      bytes.remove_prefix(length);
      if (block_.size() == kBlockBytes) Flush();
    }
  }

  TensorScan Finish() {
    Flush();
    return scan_;
  }

 private:
  void Flush() {
    ToLittleEndian(block_, view_.dtype, view_.order);
    scan_.moments.Merge(Reduce(view_.dtype, block_));
    if (view_.bytes == Describe(view_.dtype).size && view_.repeats == 1) {
      scan_.value = ElementValue(view_.dtype, block_);
    }
    block_.clear();
  }

  const View& view_;
  std::string block_;
  TensorScan scan_;
};

TensorScan Gather(const ByteSource& file, const Blob& blob, const View& view) {
  constexpr uint64_t kWindowBytes = 16 << 10;
  Accumulator elements(view);
  std::string window;
  uint64_t window_start = 0;
  std::vector<uint64_t> index(view.axes.size());
  uint64_t start = view.offset;
  for (uint64_t done = 0; done < view.bytes; done += view.run) {
    for (uint64_t at = start; at < start + view.run;) {
      if (at < window_start || at >= window_start + window.size()) {
        window_start = at;
        window.resize(std::min(kWindowBytes, blob.size - at));
        file.ReadAt(blob.extent.offset + at, window);
      }
      const auto piece = std::string_view(window).substr(at - window_start, start + view.run - at);
      elements.Add(piece);
      at += piece.size();
    }
    for (size_t axis = 0; axis < index.size(); ++axis) {
      start += view.axes[axis].stride;
      if (++index[axis] < view.axes[axis].size) break;
      start -= view.axes[axis].stride * view.axes[axis].size;
      index[axis] = 0;
    }
  }
  return elements.Finish();
}

TensorScan ScanDeflated(const ByteSource& file, const Blob& blob, const View& view) {
  Accumulator elements(view);
  uint64_t at = 0;
  Inflate(file, blob, [&](std::string_view piece) {
    const uint64_t first = std::max(at, view.offset);
    const uint64_t end = std::min(at + piece.size(), view.offset + view.run);
    if (first < end) elements.Add(piece.substr(first - at, end - first));
    at += piece.size();
    return true;
  });
  return elements.Finish();
}

void Repeat(Moments& moments, uint64_t times) {
  for (uint64_t* count :
       {&moments.finite_count, &moments.nan_count, &moments.inf_count, &moments.zero_count}) {
    *count *= times;
  }
  moments.squared_deviations *= static_cast<long double>(times);
  moments.abs_sum *= static_cast<long double>(times);
}

class BlobScanner {
 public:
  BlobScanner(const ByteSource& file, const Blob& blob, ThreadPool& pool)
      : file_(file),
        blob_(blob),
        pool_(pool),
        unchecked_(blob.crc && !blob.deflated),
        allowance_(kMostPasses * std::min(blob.size, kMostElements) + kFreeBytes) {}

  TensorScan ScanTensor(const SavedTensor& tensor) {
    const std::optional<View> view = ViewOf(tensor, blob_.size);
    if (!view) {
      return {Outcome::kDamaged, fmt::format("reaches past the {} bytes saved for it", blob_.size)};
    }
    // Tied weights are read once.
    const auto [entry, is_new] = scanned_.try_emplace(*view);
    if (is_new) {
      entry->second = ScanView(*view);
      Repeat(entry->second.moments, view->repeats);
    }
    return entry->second;
  }

  void Finish() {
    if (unchecked_) CheckCrc(blob_, CrcOf(blob_.extent));
  }

 private:
  TensorScan ScanView(const View& view) {
    if (blob_.deflated && !view.axes.empty()) {
      return {Outcome::kUnsupported, "is a strided view of compressed data"};
    }
    const uint64_t work = blob_.deflated ? blob_.size : view.bytes;
    if (work > allowance_) {
      return {Outcome::kUnsupported,
              fmt::format("is among views that cover their storage over {} times", kMostPasses)};
    }
    allowance_ -= work;
    if (blob_.deflated) return ScanDeflated(file_, blob_, view);
    if (!view.axes.empty() || view.run <= Describe(view.dtype).size) {
      return Gather(file_, blob_, view);
    }
    // Most tensors fill their blob, so its CRC costs no pass of its own.
    const Extent extent{blob_.extent.offset + view.offset, view.run};
    const bool checks = unchecked_ && extent.end() == blob_.extent.end();
    const Scan scan = ScanExtent(file_, extent, view.dtype,
                                 checks ? Checksum::kZip : Checksum::kSkip, pool_, view.order);
    if (checks) {
      unchecked_ = false;
      CheckCrc(blob_,
               JoinZipCrc(CrcOf({blob_.extent.offset, view.offset}), scan.zip_crc, extent.length));
    }
    return {.moments = scan.moments};
  }

  uint32_t CrcOf(Extent extent) const {
    return ScanExtent(file_, extent, DType::kNone, Checksum::kZip, pool_).zip_crc;
  }

  const ByteSource& file_;
  const Blob& blob_;
  ThreadPool& pool_;
  bool unchecked_;
  uint64_t allowance_;
  std::map<View, TensorScan> scanned_;
};

}  // namespace

ElementReader ElementsOf(const ByteSource& file, const Blob& blob, const SavedTensor& tensor) {
  uint64_t stride = 1;
  for (size_t i = tensor.strides.size(); i-- > 0; stride *= tensor.shape[i]) {
    if (tensor.shape[i] > 1 && static_cast<uint64_t>(tensor.strides[i]) != stride) return nullptr;
  }
  if (blob.deflated) return nullptr;
  return ElementsInFile(tensor.dtype, file, blob.extent.offset + tensor.offset, tensor.order);
}

std::string WholeOf(const ByteSource& file, const Blob& blob, const SavedTensor& tensor) {
  const uint64_t width = Describe(tensor.dtype).size;
  const uint64_t count = CountElements(tensor.shape).value();
  if (count == 0) return "";
  uint64_t reach = tensor.strides.empty() ? count : 1;
  for (size_t i = 0; i < tensor.strides.size(); ++i) {
    reach += static_cast<uint64_t>((tensor.shape[i] - 1) * tensor.strides[i]);
  }
  if (std::max(count, reach + (blob.deflated ? tensor.offset : 0)) > kMostWholeBytes / width) {
    throw ReadError("the tensor is larger than 16 GiB");
  }
  std::string stored;
  if (blob.deflated) {
    stored = ReadStart(file, blob, tensor.offset + reach * width).erase(0, tensor.offset);
  } else {
    stored = file.ReadString(blob.extent.offset + tensor.offset, reach * width);
  }
  if (stored.size() != reach * width) FailCutOff("a tensor");
  ToLittleEndian(stored, tensor.dtype, tensor.order);
  if (tensor.strides.empty() || ElementsOf(file, blob, tensor)) return stored;

  std::string whole;
  whole.reserve(count * width);
  std::vector<int64_t> index(tensor.shape.size());
  for (int64_t at = 0; whole.size() < count * width;) {
    whole.append(stored, static_cast<size_t>(at) * width, width);
    for (size_t axis = index.size(); axis-- > 0;) {
      at += tensor.strides[axis];
      if (++index[axis] < tensor.shape[axis]) break;
      at -= tensor.strides[axis] * tensor.shape[axis];
      index[axis] = 0;
    }
  }
  return whole;
}

std::vector<TensorScan> ScanBlob(const ByteSource& file, const Blob& blob,
                                 std::span<const SavedTensor* const> tensors, ThreadPool& pool) {
  std::vector<TensorScan> scans;
  try {
    BlobScanner scanner(file, blob, pool);
    for (const SavedTensor* tensor : tensors) scans.push_back(scanner.ScanTensor(*tensor));
    scanner.Finish();
  } catch (const ReadError& error) {
    // A NaN among corrupt bytes says nothing of the training.
    scans.assign(tensors.size(), {Outcome::kDamaged, fmt::format("is lost: {}", error.what())});
  }
  return scans;
}

}  // namespace trainrules::checkpoints
