#include "readers/checkpoints/safetensors.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <array>

#include "model/text.h"

namespace trainrules::checkpoints {
namespace {

constexpr size_t kLengthBytes = 8;
constexpr uint64_t kMostHeaderBytes = 100'000'000;  // The safetensors library's own limit.

DType DTypeNamed(std::string_view name) {
  using enum DType;
  constexpr auto kNames =
      std::to_array<std::pair<std::string_view, DType>>({{"F64", kFloat64},
                                                         {"F32", kFloat32},
                                                         {"F16", kFloat16},
                                                         {"BF16", kBfloat16},
                                                         {"F8_E5M2", kFloat8E5m2},
                                                         {"F8_E4M3", kFloat8E4m3fn},
                                                         {"F8_E5M2FNUZ", kFloat8E5m2fnuz},
                                                         {"F8_E4M3FNUZ", kFloat8E4m3fnuz},
                                                         {"I64", kInt64},
                                                         {"I32", kInt32},
                                                         {"I16", kInt16},
                                                         {"I8", kInt8},
                                                         {"U64", kUint64},
                                                         {"U32", kUint32},
                                                         {"U16", kUint16},
                                                         {"U8", kUint8},
                                                         {"BOOL", kBool}});
  for (const auto& [known, dtype] : kNames) {
    if (known == name) return dtype;
  }
  return kNone;
}

bool ReadIntegers(simdjson::simdjson_result<simdjson::dom::element> list,
                  std::vector<int64_t>& numbers) {
  simdjson::dom::array items;
  if (list.get(items) != simdjson::SUCCESS) return false;
  for (const simdjson::dom::element item : items) {
    if (item.get(numbers.emplace_back()) != simdjson::SUCCESS || numbers.back() < 0) return false;
  }
  return true;
}

void AddEntry(std::string name, simdjson::dom::element entry, uint64_t data_start,
              Contents& contents) {
  std::string_view type;
  std::vector<int64_t> shape;
  std::vector<int64_t> range;
  if (entry["dtype"].get(type) != simdjson::SUCCESS || !ReadIntegers(entry["shape"], shape) ||
      !ReadIntegers(entry["data_offsets"], range) || range.size() != 2 || range[0] > range[1]) {
    contents.damaged.push_back({std::move(name), "has no valid dtype, shape and data_offsets"});
    return;
  }
  const auto length = static_cast<uint64_t>(range[1] - range[0]);
  contents.blobs.push_back({{data_start + static_cast<uint64_t>(range[0]), length}, length});
  const DType dtype = DTypeNamed(type);
  const std::optional<uint64_t> count = CountElements(shape);
  if (dtype == DType::kNone) {
    contents.unsupported.push_back({std::move(name), fmt::format("has dtype {:.40}", type)});
  } else if (!count || *count * Describe(dtype).size != length) {
    contents.damaged.push_back(
        {std::move(name), fmt::format("has a shape that does not fit its {} bytes", length)});
  } else {
    contents.tensors.push_back({.name = std::move(name),
                                .dtype = dtype,
                                .shape = std::move(shape),
                                .blob = contents.blobs.size() - 1});
  }
}

// Without this, a small file could have the same bytes read any number of times.
void CheckNoOverlap(const Contents& contents) {
  std::vector<Extent> extents;
  for (const Blob& blob : contents.blobs) {
    if (blob.size > 0) extents.push_back(blob.extent);
  }
  std::ranges::sort(extents, {}, &Extent::offset);
  for (size_t i = 1; i < extents.size(); ++i) {
    if (extents[i].offset < extents[i - 1].end()) {
      throw ReadError(fmt::format("two tensors overlap at byte {}", extents[i].offset));
    }
  }
}

}  // namespace

bool IsSafetensors(std::string_view head) {
  if (head.size() < kLengthBytes + 2 || head[kLengthBytes] != '{') return false;
  const char next = head[kLengthBytes + 1];
  // Text has no zero bytes, so it never gives a length as small as this.
  return NumberAt(head, 4, 4) == 0 && (next == '"' || next == '}' || IsSpace(next));
}

Contents ListSafetensors(const ByteSource& file) {
  const uint64_t length = NumberAt(file.ReadString(0, kLengthBytes), 0, kLengthBytes);
  if (length > kMostHeaderBytes) {
    throw ReadError(fmt::format("the header claims {} bytes; the limit is 100 MB", length));
  }
  const uint64_t data_start = kLengthBytes + length;
  if (data_start > file.size()) FailCutOff("its header");

  simdjson::dom::parser parser;
  simdjson::dom::object entries;
  const std::string header = file.ReadString(kLengthBytes, length);
  if (const auto error = parser.parse(header).get(entries); error != simdjson::SUCCESS) {
    throw ReadError(fmt::format("the header is not JSON: {}", simdjson::error_message(error)));
  }
  CheckTensorCount(entries.size());
  Contents contents;
  for (const auto entry : entries) {
    if (entry.key == "__metadata__") continue;
    AddEntry(std::string(entry.key), entry.value, data_start, contents);
  }
  CheckNoOverlap(contents);
  return contents;
}

}  // namespace trainrules::checkpoints
