#include "cli/export/lines.h"

#include <array>
#include <bit>

#include "readers/kernels/reduce.h"

namespace trainrules {
namespace {

bool NumpyLacks(DType dtype) {
  return dtype == DType::kBfloat16 || Describe(dtype).name.starts_with("float8");
}

// Exact, since float32 holds every number of the narrower types.
std::string AsFloat32(DType dtype, std::string_view elements) {
  std::string widened;
  for (; !elements.empty(); elements.remove_prefix(Describe(dtype).size)) {
    const auto number = static_cast<float>(ElementValue(dtype, elements));
    widened.append(std::bit_cast<std::array<char, 4>>(number).data(), sizeof number);
  }
  return widened;
}

void WriteStatistics(const Tensor& tensor, JsonWriter& json) {
  for (size_t i = 0; i < kStatisticCount; ++i) {
    const auto statistic = static_cast<Statistic>(i);
    if (IsKnown(tensor[statistic])) json.Key(NameOf(statistic)).Number(tensor[statistic]);
  }
}

}  // namespace

void WriteSampleKeys(const Sample& sample, SamplePlace place, JsonWriter& json) {
  json.Key("step").Step(sample.step);
  json.Key("time").Number(sample.time);
  json.Key("part").Count(place.part);
  json.Key("nth").Count(place.nth);
  if (IsKnown(sample.value)) json.Key("value").Number(sample.value);
  if (sample.tensor == nullptr) return;

  const Tensor& tensor = *sample.tensor;
  if (tensor.mode_step) json.Key("mode_step").Step(*tensor.mode_step);
  if (tensor.dtype != DType::kNone) json.Key("dtype").String(Describe(tensor.dtype).name);
  if (tensor.shape) json.Key("shape").Array(*tensor.shape, [&](int64_t size) { json.Step(size); });
  if (!IsKnown(sample.value)) json.Key("statistics").Object([&] { WriteStatistics(tensor, json); });
}

void PrintLine(const std::function<void(JsonWriter&)>& write_keys, const Tensor* tensor,
               std::ostream& out) {
  const Elements* elements = tensor != nullptr ? tensor->elements.get() : nullptr;
  const bool has_numbers = elements != nullptr && elements->whole;
  const bool has_strings = elements != nullptr && tensor->dtype == DType::kString;
  const bool widens = has_numbers && NumpyLacks(tensor->dtype);
  std::string made;
  std::string_view bytes;
  if (has_numbers) bytes = elements->whole.value();
  if (widens) bytes = made = AsFloat32(tensor->dtype, bytes);
  if (has_strings) {
    for (const std::string& text : elements->strings) made += text;
    bytes = made;
  }

  JsonWriter json(JsonWriter::Layout::kOneLine);
  json.Object([&] {
    write_keys(json);
    if (!has_numbers && !has_strings) return;
    json.Key("bytes").Count(bytes.size());
    json.Key("encoding").String(Describe(widens ? DType::kFloat32 : tensor->dtype).name);
    if (!has_strings) return;
    json.Key("lengths").Array(elements->strings,
                              [&](const std::string& text) { json.Count(text.size()); });
  });
  out << json.Take() << bytes;
}

}  // namespace trainrules
