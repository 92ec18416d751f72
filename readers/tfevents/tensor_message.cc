#include "readers/tfevents/tensor_message.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "readers/kernels/probe.h"
#include "readers/kernels/reduce.h"
#include "readers/tfevents/fields.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfevents {

DType DTypeOfCode(uint64_t code) {
  using enum DType;
  constexpr auto kByCode = std::to_array<std::pair<uint64_t, DType>>({{1, kFloat32},
                                                                      {2, kFloat64},
                                                                      {3, kInt32},
                                                                      {4, kUint8},
                                                                      {5, kInt16},
                                                                      {6, kInt8},
                                                                      {7, kString},
                                                                      {9, kInt64},
                                                                      {10, kBool},
                                                                      {14, kBfloat16},
                                                                      {17, kUint16},
                                                                      {19, kFloat16},
                                                                      {22, kUint32},
                                                                      {23, kUint64},
                                                                      {24, kFloat8E5m2},
                                                                      {25, kFloat8E4m3fn}});
  for (const auto& [known, dtype] : kByCode) {
    if (known == code) return dtype;
  }
  return kNone;
}

namespace {

// The type of the raw elements in a field, or kNone if it does not hold raw elements.
DType FixedWidthType(uint32_t field, DType dtype) {
  if (field == tensor::kFloats) return DType::kFloat32;
  if (field == tensor::kDoubles) return DType::kFloat64;
  return field == tensor::kContent || field == tensor::kFloat8s ? dtype : DType::kNone;
}

bool HoldsVarints(uint32_t field) {
  return field == tensor::kInts || field == tensor::kInt64s || field == tensor::kBools ||
         field == tensor::kHalves || field == tensor::kUint32s || field == tensor::kUint64s;
}

double VarintValue(uint32_t field, DType dtype, uint64_t varint) {
  if (field == tensor::kInts || field == tensor::kInt64s) {
    return static_cast<double>(static_cast<int64_t>(varint));
  }
  if (field != tensor::kHalves) return static_cast<double>(varint);
  // PyTorch writes float32 bit patterns here, which never fit in 16 bits, zero aside.
  if (varint > 0xFFFF) return FromData(std::bit_cast<float>(static_cast<uint32_t>(varint)));
  const auto bits = std::bit_cast<std::array<char, 2>>(static_cast<uint16_t>(varint));
  return ElementValue(dtype == DType::kBfloat16 ? dtype : DType::kFloat16, {bits.data(), 2});
}

// Of a number that the 16-bit type holds exactly.
uint64_t HalfBits(DType dtype, uint32_t float_bits) {
  if (dtype == DType::kBfloat16) return float_bits >> 16;
  const float size = std::abs(std::bit_cast<float>(float_bits));
  const uint64_t sign = float_bits >> 16 & 0x8000;
  if (!std::isfinite(size)) return sign | (std::isnan(size) ? 0x7E00 : 0x7C00);
  const int exponent = std::max(std::ilogb(size), -14);
  const int64_t fraction = std::lround(std::ldexp(size, 10 - exponent));
  return sign | static_cast<uint64_t>(int64_t{exponent + 14} * 1024 + fraction);
}

void AppendElement(uint32_t field, DType dtype, uint64_t bits, std::string& elements) {
  if (field == tensor::kHalves && bits > 0xFFFF) {
    bits = HalfBits(dtype, static_cast<uint32_t>(bits));
  }
  elements.append(std::bit_cast<std::array<char, 8>>(bits).data(), Describe(dtype).size);
}

void AppendElements(uint32_t field, DType dtype, std::string_view list, std::string& elements) {
  if (!HoldsVarints(field)) {
    elements += list;
    return;
  }
  const char* const end = list.data() + list.size();
  for (const char* cursor = list.data(); cursor != end;) {
    AppendElement(field, dtype, protozero::decode_varint(&cursor, end), elements);
  }
}

}  // namespace

// Takes a tensor's elements in whatever form they come, and reduces or collects them.
class TensorMessage::Sink {
 public:
  Sink(LargeRecord* large, bool collect) : large_(large), collect_(collect) {}

  void Add(double value) {
    values_.push_back(value);
    last_ = value;
    if (!collect_ && values_.size() == kBuffered) Flush();
  }

  void AddRaw(DType dtype, std::string_view bytes) {
    const size_t size = CheckedSize(dtype, bytes.size());
    if (collect_ || bytes.size() == size) {
      for (; !bytes.empty(); bytes.remove_prefix(size)) Add(ElementValue(dtype, bytes));
    } else if (!bytes.empty()) {
      moments_.Merge(trainrules::Reduce(dtype, bytes));
      last_ = ElementValue(dtype, bytes.substr(bytes.size() - size));
    }
  }

  void AddRaw(DType dtype, Extent extent) {
    const size_t size = CheckedSize(dtype, extent.length);
    if (collect_) {
      AddRaw(dtype, large_->file().ReadString(extent.offset, CheckedLength(extent)));
      return;
    }
    moments_.Merge(large_->Reduce(extent, dtype));
    last_ = ElementValue(dtype, large_->file().ReadString(extent.end() - size, size));
  }

  // Returns how many bytes it used: all of them, unless more follow and the last varint may be cut.
  size_t AddVarints(uint32_t field, DType dtype, std::string_view bytes, bool more_follow) {
    const char* cursor = bytes.data();
    const char* const end = cursor + bytes.size();
    while (end - cursor > (more_follow ? protozero::max_varint_length : 0)) {
      Add(VarintValue(field, dtype, protozero::decode_varint(&cursor, end)));
    }
    return static_cast<size_t>(cursor - bytes.data());
  }

  void AddVarints(uint32_t field, DType dtype, Extent extent) {
    constexpr uint64_t kChunk = 256 << 10;
    if (collect_) CheckedLength(extent);
    for (uint64_t offset = extent.offset; offset < extent.end();) {
      const uint64_t left = extent.end() - offset;
      const std::string chunk = large_->file().ReadString(offset, std::min(kChunk, left));
      offset += AddVarints(field, dtype, chunk, chunk.size() < left);
    }
  }

  uint64_t count() const { return moments_.count() + values_.size(); }

  // A list that is shorter than the shape repeats its last element.
  Moments TakeMoments(uint64_t count) {
    Flush();
    moments_.Merge(Moments::OfRepeated(last_, count - moments_.count()));
    return moments_;
  }

  std::vector<double> TakeValues(uint64_t count) {
    values_.resize(count, last_);
    return std::move(values_);
  }

 private:
  static constexpr size_t kBuffered = 4096;

  static size_t CheckedSize(DType dtype, uint64_t length) {
    const size_t size = Describe(dtype).size;
    if (length % size != 0) throw MalformedRecord("a tensor ends inside an element");
    return size;
  }

  static uint64_t CheckedLength(Extent extent) {
    if (extent.length > LargeRecord::kMostOutlineBytes) {
      throw MalformedRecord("a tensor has more elements than its shape");
    }
    return extent.length;
  }

  void Flush() {
    moments_.Merge(trainrules::Reduce(
        DType::kFloat64,
        {reinterpret_cast<const char*>(values_.data()), values_.size() * sizeof(double)}));
    values_.clear();
  }

  LargeRecord* large_;
  bool collect_;
  std::vector<double> values_;
  Moments moments_;
  double last_ = 0;
};

TensorMessage::TensorMessage(std::string_view bytes, LargeRecord* large)
    : bytes_(bytes), large_(large) {
  bool has_strings = false;
  for (auto message = Message(bytes); message.next();) {
    switch (message.tag_and_type()) {
      case Varint(tensor::kDType):
        dtype_code_ = message.get_uint64();
        break;
      case Bytes(tensor::kShape):
        ReadShape(TakeBytes(message));
        break;
      case Bytes(tensor::kContent):
        ++element_fields_;
        fixed_width_ = TakeBytes(message);
        has_content_ = has_content_ || !fixed_width_.empty();
        break;
      case Bytes(tensor::kFloats):
        ++element_fields_;
        fixed_width_ = TakeBytes(message);
        break;
      default:
        ++element_fields_;
        has_strings = has_strings || message.tag() == tensor::kStrings;
        has_content_ =
            has_content_ || (large != nullptr && message.tag() == kLeftInFile + tensor::kContent);
        message.skip();
    }
  }
  // smdebug writes strings without a dtype.
  dtype_ = dtype_code_ == 0 && has_strings ? DType::kString : DTypeOfCode(dtype_code_);
}

void TensorMessage::ReadShape(std::string_view shape) {
  constexpr uint64_t kMostElements = uint64_t{1} << 53;  // Counts are exact in a double.
  for (auto message = Message(shape);
       message.next(tensor::kShapeDim, protozero::pbf_wire_type::length_delimited);) {
    int64_t size = 0;
    for (auto dim = message.get_message();
         dim.next(tensor::kDimSize, protozero::pbf_wire_type::varint);) {
      size = dim.get_int64();
    }
    if (size < 0 || shape_.size() == kMostDimensions ||
        (size > 0 && count_ > kMostElements / static_cast<uint64_t>(size))) {
      throw MalformedRecord("a tensor has an impossible shape");
    }
    shape_.push_back(size);
    count_ *= static_cast<uint64_t>(size);
  }
}

void TensorMessage::Feed(Sink& sink) const {
  using Wire = protozero::pbf_wire_type;
  for (auto message = Message(bytes_); message.next();) {
    const bool in_file =
        large_ != nullptr && message.tag() > kLeftInFile && message.wire_type() == Wire::varint;
    const uint32_t field = message.tag() - (in_file ? kLeftInFile : 0);
    const DType raw = FixedWidthType(field, dtype_);
    const bool is_raw = raw != DType::kNone;
    const bool wanted = has_content_ ? field == tensor::kContent : is_raw || HoldsVarints(field);
    if (!wanted) {
      message.skip();
    } else if (in_file && is_raw) {
      sink.AddRaw(raw, large_->ExtentAt(message.get_uint64()));
    } else if (in_file) {
      sink.AddVarints(field, dtype_, large_->ExtentAt(message.get_uint64()));
    } else if (message.wire_type() == Wire::length_delimited && is_raw) {
      sink.AddRaw(raw, TakeBytes(message));
    } else if (message.wire_type() == Wire::length_delimited) {
      sink.AddVarints(field, dtype_, TakeBytes(message), /*more_follow=*/false);
    } else if (message.tag_and_type() == Fixed32(tensor::kFloats)) {
      sink.Add(FromData(message.get_float()));
    } else if (message.tag_and_type() == Fixed64(tensor::kDoubles)) {
      sink.Add(FromData(message.get_double()));
    } else if (message.wire_type() == Wire::varint && !is_raw) {
      sink.Add(VarintValue(field, dtype_, message.get_uint64()));
    } else {
      throw MalformedRecord("a tensor's elements have the wrong wire type");
    }
  }
  if (sink.count() > count_ || (has_content_ && sink.count() != count_)) {
    throw MalformedRecord(
        fmt::format("a tensor has {} elements but its shape has {}", sink.count(), count_));
  }
}

double TensorMessage::OnlyValue() const {
  return OnlyFloat() != nullptr ? ElementValue(dtype_, fixed_width_) : Values(1).front();
}

const char* TensorMessage::OnlyFloat() const {
  const bool is_plain =
      dtype_ == DType::kFloat32 && element_fields_ == 1 && fixed_width_.size() == sizeof(float);
  return is_plain ? fixed_width_.data() : nullptr;
}

Moments TensorMessage::Reduce() const {
  Sink sink(large_, /*collect=*/false);
  Feed(sink);
  return sink.TakeMoments(count_);
}

ElementReader TensorMessage::Reader() const {
  constexpr uint64_t kMostDecoded = 1 << 20;
  const uint64_t length = count_ * Describe(dtype_).size;
  const uint32_t field =
      has_content_ || dtype_ != DType::kFloat32 ? tensor::kContent : tensor::kFloats;
  for (auto message = Message(bytes_); message.next();) {
    if (message.tag_and_type() == Bytes(field)) {
      const std::string_view bytes = TakeBytes(message);
      if (bytes.size() == length) return ElementsInMemory(dtype_, bytes);
    } else if (large_ != nullptr && message.tag_and_type() == Varint(kLeftInFile + field)) {
      const Extent extent = large_->ExtentAt(message.get_uint64());
      if (extent.length == length) return ElementsInFile(dtype_, large_->file(), extent.offset);
    } else {
      message.skip();
    }
  }
  if (count_ > kMostDecoded) return nullptr;
  return [values = Values(count_)](uint64_t first, std::span<double> into) {
    std::copy_n(&values[first], into.size(), into.begin());
  };
}

void TensorMessage::Keep(const ElementNeeds& needs, Tensor& tensor) const {
  const size_t width = Describe(dtype_).size;
  if (!needs.whole) {
    if (width != 0) Probe(needs, Reader(), tensor);
  } else if (dtype_ == DType::kString) {
    tensor.elements = std::make_shared<const Elements>(Elements{.strings = Strings()});
  } else if (width != 0 && count_ <= kMostWholeBytes / width) {
    tensor.elements = std::make_shared<const Elements>(Elements{.whole = Whole()});
  }
}

std::string TensorMessage::Whole() const {
  using Wire = protozero::pbf_wire_type;
  std::string elements;
  for (auto message = Message(bytes_); message.next();) {
    const bool in_file =
        large_ != nullptr && message.tag() > kLeftInFile && message.wire_type() == Wire::varint;
    const uint32_t field = message.tag() - (in_file ? kLeftInFile : 0);
    const bool is_own = FixedWidthType(field, dtype_) == dtype_ || HoldsVarints(field);
    if (has_content_ ? field != tensor::kContent : !is_own) {
      message.skip();
    } else if (in_file) {
      const Extent extent = large_->ExtentAt(message.get_uint64());
      AppendElements(field, dtype_, large_->file().ReadString(extent.offset, extent.length),
                     elements);
    } else if (message.wire_type() == Wire::length_delimited) {
      AppendElements(field, dtype_, TakeBytes(message), elements);
    } else if (message.wire_type() == Wire::fixed32) {
      AppendElement(field, dtype_, message.get_fixed32(), elements);
    } else if (message.wire_type() == Wire::fixed64) {
      AppendElement(field, dtype_, message.get_fixed64(), elements);
    } else {
      AppendElement(field, dtype_, message.get_uint64(), elements);
    }
  }
  const size_t width = Describe(dtype_).size;
  const uint64_t length = count_ * width;
  if (elements.size() % width != 0 || elements.size() > length ||
      (has_content_ && elements.size() < length)) {
    throw MalformedRecord("a tensor's elements do not fit its shape");
  }
  // A list that is shorter than the shape repeats its last element.
  const std::string last =
      elements.empty() ? std::string(width, '\0') : elements.substr(elements.size() - width);
  while (elements.size() < length) elements += last;
  return elements;
}

std::vector<std::string> TensorMessage::Strings() const {
  std::string stored;
  auto outline = Message(bytes_);
  if (large_ != nullptr &&
      outline.next(kLeftInFile + tensor::kStrings, protozero::pbf_wire_type::varint)) {
    const Extent extent = large_->ExtentAt(outline.get_uint64());
    stored = large_->file().ReadString(extent.offset, extent.length);
  }
  std::vector<std::string> strings;
  for (auto message = Message(stored.empty() ? bytes_ : stored);
       message.next(tensor::kStrings, protozero::pbf_wire_type::length_delimited);) {
    strings.emplace_back(TakeBytes(message));
  }
  return strings;
}

std::vector<double> TensorMessage::Values(uint64_t limit) const {
  if (count_ > limit) throw MalformedRecord(fmt::format("a tensor has over {} elements", limit));
  Sink sink(large_, /*collect=*/true);
  Feed(sink);
  return sink.TakeValues(count_);
}

}  // namespace trainrules::tfevents
