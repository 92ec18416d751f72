#include "readers/tfevents/event_decoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "readers/io/crc32c.h"
#include "readers/tfevents/fields.h"
#include "readers/tfevents/histogram.h"
#include "readers/tfevents/tensor_message.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfevents {
namespace {

constexpr size_t kLongestTag = 4096;
constexpr auto kNested = protozero::pbf_wire_type::length_delimited;

// Plugins whose tensors, numeric or not, are no measurements of the model.
bool IsMediaPlugin(std::string_view plugin) {
  constexpr auto kPlugins = std::to_array<std::string_view>(
      {"images", "audio", "text", "hparams", "pr_curves", "mesh", "custom_scalars"});
  return plugin.starts_with("graph") || std::ranges::find(kPlugins, plugin) != kPlugins.end();
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

Mode SmdebugMode(std::string_view code) {
  if (code == "1") return Mode::kTrain;
  if (code == "2") return Mode::kEval;
  return code == "3" ? Mode::kPredict : Mode::kGlobal;
}

}  // namespace

bool EventDecoder::Decode(std::string_view event, LargeRecord* large, Batch& batch) {
  const size_t first = batch.samples.size();
  int64_t step = 0;
  double time = kUnknown;
  bool is_for_profiler = false;
  size_t value_count = 0;
  const char* scalar = nullptr;
  for (auto message = Message(event); message.next();) {
    switch (message.tag_and_type()) {
      case Fixed64(event::kWallTime):
        time = message.get_double();
        break;
      case Varint(event::kStep):
        step = message.get_int64();
        break;
      case Bytes(event::kSummary):
        for (auto values = message.get_message(); values.next(summary::kValue, kNested);) {
          scalar = DecodeValue(TakeBytes(values), large, batch);
          ++value_count;
        }
        break;
      case Bytes(event::kGraph):
      case Bytes(event::kRunMetadata):
      case Varint(kLeftInFile + event::kGraph):
      case Varint(kLeftInFile + event::kRunMetadata):
        is_for_profiler = true;
        [[fallthrough]];
      default:
        message.skip();
    }
  }
  for (size_t i = first; i < batch.samples.size(); ++i) {
    batch.samples[i].step = step;
    batch.samples[i].time = IsFinite(time) ? time : kUnknown;
  }
  if (value_count == 1 && scalar != nullptr && large == nullptr)
    latest_->layout.Learn(event, scalar);
  return is_for_profiler;
}

[[gnu::flatten]] size_t EventDecoder::DecodeRepeats(std::string_view records, Batch& batch) {
  size_t done = 0;
  while (latest_ != nullptr && latest_->next != nullptr && records.size() - done >= kHeaderBytes) {
    const std::optional<uint64_t> length = PayloadLength(&records[done]);
    if (!length || records.size() - done < kHeaderBytes + *length + kFooterBytes) break;
    const std::string_view event(&records[done + kHeaderBytes], *length);
    ScalarLayout::Reading reading;
    if (!latest_->next->layout.Read(event, reading) ||
        LoadLittleEndian<uint32_t>(event.data() + event.size()) != MaskCrc(Crc32c(event))) {
      break;
    }
    latest_ = latest_->next;
    batch.AddScalar(latest_->series, reading.value, reading.step, reading.time);
    done += kHeaderBytes + event.size() + kFooterBytes;
  }
  return done;
}

const char* EventDecoder::DecodeValue(std::string_view value, LargeRecord* large, Batch& batch) {
  std::string_view name;
  std::string_view metadata_bytes;
  std::string_view content;
  uint32_t form = 0;
  float number = 0;
  const char* number_at = nullptr;
  for (auto message = Message(value); message.next();) {
    switch (message.tag_and_type()) {
      case Bytes(value::kTag):
        name = TakeBytes(message);
        break;
      case Bytes(value::kNodeName): {
        const std::string_view node = TakeBytes(message);
        if (name.empty()) name = node;
        break;
      }
      case Bytes(value::kMetadata):
        metadata_bytes = TakeBytes(message);
        break;
      case Fixed32(value::kSimpleValue):
        form = value::kSimpleValue;
        number_at = message.data().data();
        number = message.get_float();
        break;
      case Bytes(value::kHistogram):
      case Bytes(value::kTensor):
        form = message.tag();
        content = TakeBytes(message);
        break;
      default:
        message.skip();
    }
  }
  if (form == 0) return nullptr;

  Tag& tag = FindTag(name);
  tag.layout.Forget();  // The tag's plugin or series may change.
  if (form == value::kSimpleValue) {
    batch.AddScalar(SeriesOf(tag, Kind::kScalar, Mode::kNone), FromData(number));
    return number_at;
  }
  if (form == value::kHistogram) {
    const Series* series = SeriesOf(tag, Kind::kHistogram, Mode::kNone);
    batch.Add({.series = series}, DecodeHistogram(content));
    return nullptr;
  }
  const Metadata metadata = ReadMetadata(metadata_bytes, tag);
  if (tag.plugin == Plugin::kNotMeasurements) return nullptr;
  return DecodeTensor(TensorMessage(content, large), tag, metadata, batch);
}

const char* EventDecoder::DecodeTensor(const TensorMessage& message, Tag& tag,
                                       const Metadata& metadata, Batch& batch) {
  const bool numeric = Describe(message.dtype()).size != 0;
  const bool one_number = numeric && message.count() == 1;
  if (one_number && tag.plugin == Plugin::kScalars) {
    batch.AddScalar(SeriesOf(tag, Kind::kScalar, metadata.mode), message.OnlyValue());
    return message.OnlyFloat();
  }
  if (numeric && tag.plugin == Plugin::kHistograms) {
    const Series* series = SeriesOf(tag, Kind::kHistogram, metadata.mode);
    batch.Add({.series = series}, DecodeHistogramRows(message));
    return nullptr;
  }
  // Only smdebug, which records a mode, treats strings as saved tensors.
  if (message.dtype() == DType::kString && metadata.mode == Mode::kNone) return nullptr;
  if (message.dtype() == DType::kNone && !std::exchange(tag.noted, true)) {
    notes_.push_back(
        fmt::format("the elements of '{}' are not read: TensorFlow dtype {} is not "
                    "a real number type",
                    tag.name, message.dtype_code()));
  }

  Sample sample{.series = SeriesOf(tag, one_number ? Kind::kScalar : Kind::kTensor, metadata.mode)};
  auto tensor = std::make_shared<Tensor>();
  tensor->dtype = message.dtype();
  tensor->shape = message.shape();
  tensor->mode_step = metadata.mode_step;
  (*tensor)[Statistic::kCount] = static_cast<double>(message.count());
  if (one_number) {
    sample.value = message.OnlyValue();
    Moments::OfRepeated(sample.value, 1).StoreIn(*tensor);
  } else if (numeric && sample.series->needs_statistics) {
    message.Reduce().StoreIn(*tensor);
  }
  if (sample.series->needs_elements.Any()) message.Keep(sample.series->needs_elements, *tensor);
  batch.Add(sample, std::move(tensor));
  return nullptr;
}

EventDecoder::Metadata EventDecoder::ReadMetadata(std::string_view bytes, Tag& tag) {
  Metadata result;
  // smdebug repeats the plugin field, to hold its mode and mode step.
  for (auto message = Message(bytes); message.next(metadata::kPluginData, kNested);) {
    std::string_view name;
    std::string_view content;
    for (auto plugin = message.get_message(); plugin.next();) {
      if (plugin.tag_and_type() == Bytes(metadata::kPluginName)) {
        name = TakeBytes(plugin);
      } else if (plugin.tag_and_type() == Bytes(metadata::kPluginContent)) {
        content = TakeBytes(plugin);
      } else {
        plugin.skip();
      }
    }
    if (name == "scalars") {
      tag.plugin = Plugin::kScalars;
    } else if (name == "histograms") {
      tag.plugin = Plugin::kHistograms;
    } else if (name == "mode") {
      result.mode = SmdebugMode(content);
    } else if (name == "mode_step") {
      result.mode_step = ParseInteger(content);
    } else if (!name.empty()) {
      tag.plugin = IsMediaPlugin(name) ? Plugin::kNotMeasurements : Plugin::kTensors;
    }
  }
  return result;
}

EventDecoder::Tag& EventDecoder::FindTag(std::string_view name) {
  if (latest_ != nullptr && latest_->next != nullptr && latest_->next->name == name) {
    latest_ = latest_->next;
    return *latest_;
  }
  auto found = tags_.find(name);
  if (found == tags_.end()) {
    if (name.size() > kLongestTag) throw MalformedRecord("a tag is longer than 4,096 bytes");
    if (tags_.size() > SeriesTable::kMostSeries) throw ReadError("the file has too many tags");
    auto tag = std::make_unique<Tag>(Tag{.name = std::string(name)});
    const std::string_view key = tag->name;
    found = tags_.emplace(key, std::move(tag)).first;
  }
  if (latest_ != nullptr) latest_->next = found->second.get();
  latest_ = found->second.get();
  return *latest_;
}

const Series* EventDecoder::SeriesOf(Tag& tag, Kind kind, Mode mode) {
  if (tag.series == nullptr || tag.series->kind != kind || tag.mode != mode) {
    tag.series = &find_series_(tag.name, kind, mode);
    tag.mode = mode;
  }
  return tag.series;
}

}  // namespace trainrules::tfevents
