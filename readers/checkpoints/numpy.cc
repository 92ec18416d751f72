#include "readers/checkpoints/numpy.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <numeric>

#include "model/text.h"
#include "readers/checkpoints/zip.h"

namespace trainrules::checkpoints {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// Only structured types, which are not read, have longer headers.
constexpr uint64_t kMostHeaderBytes = 4096;

[[noreturn]] void FailHeader() { throw ReadError("the NumPy header is corrupt"); }

// The text after `'key':` in a Python dict literal.
std::string_view After(std::string_view header, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const size_t colon = header.find(':', header.find(fmt::format("{0}{1}{0}", quote, key)));
    if (colon == std::string_view::npos) continue;
    if (const std::string_view rest = Trim(header.substr(colon + 1)); !rest.empty()) return rest;
  }
  FailHeader();
}

std::vector<int64_t> ParseShape(std::string_view text) {
  const size_t close = text.find(')');
  if (text[0] != '(' || close == std::string_view::npos) FailHeader();
  std::vector<int64_t> shape;
  for (text = Trim(text.substr(1, close - 1)); !text.empty();) {
    const auto parsed =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (parsed.ec != std::errc()) FailHeader();
    text.remove_prefix(static_cast<size_t>(parsed.ptr - text.data()));
    // Python 2 wrote an L after long integers.
    text.remove_prefix(std::min(text.size(), text.find_first_not_of("L, ")));
  }
  return shape;
}

DType DTypeOfCode(std::string_view code) {
  using enum DType;
  constexpr auto kCodes = std::to_array<std::pair<std::string_view, DType>>({{"f8", kFloat64},
                                                                             {"f4", kFloat32},
                                                                             {"f2", kFloat16},
                                                                             {"i8", kInt64},
                                                                             {"i4", kInt32},
                                                                             {"i2", kInt16},
                                                                             {"i1", kInt8},
                                                                             {"u8", kUint64},
                                                                             {"u4", kUint32},
                                                                             {"u2", kUint16},
                                                                             {"u1", kUint8},
                                                                             {"b1", kBool}});
  for (const auto& [known, dtype] : kCodes) {
    if (known == code) return dtype;
  }
  return kNone;
}

// Adds the array that the last blob holds, and returns the bytes that it takes up there.
uint64_t AddArray(const ByteSource& file, const std::string& name, Contents& contents) {
  const std::string start = ReadStart(file, contents.blobs.back(), kMostHeaderBytes);
  if (!IsNpy(start)) FailHeader();
  const size_t length_bytes = NumberAt(start, kMagic.size(), 1) == 1 ? 2 : 4;
  const size_t header_start = kMagic.size() + 2 + length_bytes;
  const uint64_t length = NumberAt(start, kMagic.size() + 2, length_bytes);
  const uint64_t data_start = header_start + length;
  if (data_start > contents.blobs.back().size) FailCutOff("a NumPy header");
  const std::string_view header = std::string_view(start).substr(header_start, length);

  std::string_view type = After(header, "descr");
  if (type[0] == '[') {
    contents.unsupported.push_back({name, "has a structured dtype"});
    return data_start;
  }
  type = type.substr(1, type.find(type[0], 1) - 1);
  if (type.size() < 2) FailHeader();
  // Text and dates hold nothing to judge.
  if (std::string_view("USMm").find(type[1]) != std::string_view::npos) return data_start;
  const DType dtype = DTypeOfCode(type.substr(1));
  if (dtype == DType::kNone) {
    contents.unsupported.push_back(
        {name, type[1] == 'O' ? "holds Python objects" : fmt::format("has dtype {:.40}", type)});
    return data_start;
  }
  std::vector<int64_t> shape = ParseShape(After(header, "shape"));
  const std::optional<uint64_t> count = CountElements(shape);
  if (!count) throw ReadError("the NumPy header has an impossible shape");
  std::vector<int64_t> strides;
  if (*count > 0 && header.find("'fortran_order': True") != std::string_view::npos) {
    std::exclusive_scan(shape.begin(), shape.end(), std::back_inserter(strides), int64_t{1},
                        std::multiplies<>());
  }
  contents.tensors.push_back({.name = name,
                              .dtype = dtype,
                              .shape = std::move(shape),
                              .strides = std::move(strides),
                              .blob = contents.blobs.size() - 1,
                              .offset = data_start,
                              .order = type[0] == '>' ? std::endian::big : std::endian::little});
  return data_start + *count * Describe(dtype).size;
}

}  // namespace

bool IsNpy(std::string_view head) { return head.starts_with(kMagic); }

Contents ListNpy(const ByteSource& file) {
  Contents contents;
  contents.blobs.push_back({{0, file.size()}, file.size()});
  const uint64_t size = AddArray(file, "", contents);
  contents.blobs.back() = {{0, size}, size};
  return contents;
}

Contents ListNpz(const ByteSource& file) {
  constexpr std::string_view kExtension = ".npy";
  Contents contents;
  for (const ZipMember& member : ListZip(file)) {
    if (!member.name.ends_with(kExtension)) continue;
    const std::string name = member.name.substr(0, member.name.size() - kExtension.size());
    try {
      contents.blobs.push_back(Locate(file, member));
      AddArray(file, name, contents);
    } catch (const ReadError& error) {
      contents.damaged.push_back({name, fmt::format("is lost: {}", error.what())});
    }
  }
  return contents;
}

}  // namespace trainrules::checkpoints
