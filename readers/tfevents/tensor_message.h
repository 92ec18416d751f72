#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/tensor.h"
#include "readers/kernels/element_reader.h"
#include "readers/kernels/moments.h"
#include "readers/tfevents/large_record.h"

namespace trainrules::tfevents {

// From TensorFlow's DataType. kNone for a type that is not read.
DType DTypeOfCode(uint64_t code);

// A TensorProto, parsed as far as its elements, which stay where they are. All members throw
// MalformedRecord or protozero's exceptions.
class TensorMessage {
 public:
  static constexpr size_t kMostDimensions = 64;

  // `large` is null unless `bytes` is a part of that record's outline.
  TensorMessage(std::string_view bytes, LargeRecord* large);

  // kNone for a type that is not read, such as complex numbers.
  DType dtype() const { return dtype_; }
  uint64_t dtype_code() const { return dtype_code_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  uint64_t count() const { return count_; }

  // The element of a numeric tensor that has just one.
  double OnlyValue() const;
  // Where that lies, if it is a float32 in its own four bytes. Else null.
  const char* OnlyFloat() const;
  Moments Reduce() const;
  // All elements of a small tensor.
  std::vector<double> Values(uint64_t limit) const;
  // Gives `tensor`, whose shape is set, the elements that are needed.
  void Keep(const ElementNeeds& needs, Tensor& tensor) const;

 private:
  class Sink;

  void ReadShape(std::string_view shape);
  void Feed(Sink& sink) const;
  // Null for a large tensor whose elements are not stored side by side at a fixed width.
  ElementReader Reader() const;
  std::string Whole() const;
  std::vector<std::string> Strings() const;

  std::string_view bytes_;
  LargeRecord* large_;
  uint64_t dtype_code_ = 0;
  DType dtype_ = DType::kNone;
  std::vector<int64_t> shape_;
  uint64_t count_ = 1;
  bool has_content_ = false;
  std::string_view fixed_width_;  // The last field of raw elements, for the common case.
  int element_fields_ = 0;
};

}  // namespace trainrules::tfevents
