#include "tests/support/events.h"

#include <fmt/core.h>

#include <algorithm>

#include "readers/io/crc32c.h"
#include "readers/tfevents/framing.h"
#include "support/event.pb.h"

namespace trainrules::testing {
namespace {

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

proto::Value& AddValue(proto::Event& event, const std::string& tag, int64_t step, double time = 0) {
  event.set_wall_time(time != 0 ? time : 1.7e9 + static_cast<double>(step));
  event.set_step(step);
  proto::Value& value = *event.mutable_summary()->add_value();
  value.set_tag(tag);
  return value;
}

void SetFloats(proto::Value& value, std::span<const float> values) {
  proto::Tensor& tensor = *value.mutable_tensor();
  tensor.set_dtype(1);
  tensor.mutable_shape()->add_dim()->set_size(static_cast<int64_t>(values.size()));
  tensor.set_content(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace

std::string Record(std::string_view payload, Footer footer) {
  std::string record = BytesOf<uint64_t>(payload.size());
  record += BytesOf(MaskCrc(Crc32c(record)));
  record += payload;
  return record += BytesOf(footer == Footer::kChecksum ? MaskCrc(Crc32c(payload))
                                                       : tfevents::kSmdebugChecksum);
}

std::string VersionRecord() {
  proto::Event event;
  event.set_wall_time(1.7e9);
  event.set_file_version("brain.Event:2");
  return Record(event.SerializeAsString());
}

std::string ScalarRecord(const std::string& tag, int64_t step, double value, double time) {
  proto::Event event;
  AddValue(event, tag, step, time).set_simple_value(static_cast<float>(value));
  return Record(event.SerializeAsString());
}

std::string HistogramRecord(const std::string& tag, int64_t step, std::span<const float> values) {
  proto::Event event;
  proto::Histogram& histogram = *AddValue(event, tag, step).mutable_histogram();
  histogram.set_min(std::ranges::min(values));
  histogram.set_max(std::ranges::max(values));
  histogram.set_count(static_cast<double>(values.size()));
  for (const double value : values) {
    histogram.set_sum(histogram.sum() + value);
    histogram.set_sum_of_squares(histogram.sum_of_squares() + value * value);
  }
  histogram.add_right_edge(histogram.max());
  histogram.add_bucket_count(histogram.count());
  return Record(event.SerializeAsString());
}

std::string TensorRecord(const std::string& tag, int64_t step, std::span<const float> values) {
  proto::Event event;
  SetFloats(AddValue(event, tag, step), values);
  return Record(event.SerializeAsString());
}

std::string SmdebugRecord(const std::string& tag, int64_t step, std::span<const float> values,
                          int mode) {
  proto::Event event;
  proto::Value& value = AddValue(event, tag, step);
  SetFloats(value, values);
  for (const auto& [name, number] : {std::pair("mode_step", step), {"mode", mode}}) {
    proto::Metadata::Plugin& plugin = *value.mutable_metadata()->add_plugin();
    plugin.set_name(name);
    plugin.set_content(std::to_string(number));
  }
  return Record(event.SerializeAsString(), Footer::kSmdebugConstant);
}

std::string ScalarFile(const std::string& tag, const std::vector<double>& values) {
  std::string file = VersionRecord();
  int64_t step = 0;
  for (const double value : values) file += ScalarRecord(tag, step++, value);
  return file;
}

std::string SmdebugEventPath(int64_t step, std::string_view worker) {
  return fmt::format("events/{0:012}/{0:012}_{1}.tfevents", step, worker);
}

std::string SmdebugIndexPath(int64_t step, std::string_view worker) {
  return fmt::format("index/{:09}/{:012}_{}.json", step / 1000, step, worker);
}

std::string SmdebugIndex(int64_t step, size_t event_bytes) {
  return fmt::format(R"({{"meta": {{"mode": "TRAIN", "mode_step": {}}}, "tensor_payload":
      [{{"tensorname": "all", "start_idx": 0, "length": {}}}]}})",
                     step, event_bytes);
}

std::string SmdebugCollections() {
  return R"({"collections": {
      "weights": {"include_regex": ["^(?!gradient).*weight"], "tensor_names": []},
      "gradients": {"include_regex": ["^gradient"], "tensor_names": []},
      "losses": {"include_regex": ["[Ll]oss_(?!input).*output"], "tensor_names": []}},
      "_meta": {"num_workers": 1}})";
}

}  // namespace trainrules::testing
