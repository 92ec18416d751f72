#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "readers/reader.h"
#include "readers/tfevents/large_record.h"
#include "readers/tfevents/scalar_layout.h"

namespace trainrules::tfevents {

class TensorMessage;

// Turns the Event messages of one file into samples, without copying their bytes.
class EventDecoder {
 public:
  // `mode` is the one that smdebug records with each value, or kNone.
  using SeriesFinder = std::function<const Series&(std::string_view tag, Kind kind, Mode mode)>;

  explicit EventDecoder(SeriesFinder find_series) : find_series_(std::move(find_series)) {}

  // Appends the event's samples. Throws MalformedRecord or protozero's exceptions, perhaps after
  // appending some. `large` is null unless `event` is that record's outline. Returns whether it
  // holds a graph or a RunMetadata, which are not decoded here.
  bool Decode(std::string_view event, LargeRecord* large, Batch& batch);

  // Takes framed records for as long as they are whole, sound, and scalars that come in the order
  // and layout of earlier ones. Gives the samples that Decode would, and returns their bytes'
  // count.
  size_t DecodeRepeats(std::string_view records, Batch& batch);

  // Remarks on values that are not read, each given once.
  std::vector<std::string>& notes() { return notes_; }

 private:
  enum class Plugin : uint8_t { kTensors, kScalars, kHistograms, kNotMeasurements };

  struct Tag {
    std::string name;
    Plugin plugin = Plugin::kTensors;  // TensorFlow 1 names it only with a tag's first value.
    const Series* series = nullptr;    // Of the latest value.
    Mode mode = Mode::kNone;
    Tag* next = nullptr;  // Jobs write their tags in the same order at each step.
    bool noted = false;
    ScalarLayout layout;  // Of the latest value's event.
  };

  struct Metadata {
    Mode mode = Mode::kNone;
    std::optional<int64_t> mode_step;
  };

  // Each returns where the value lies if it gave a plain scalar from a float32, and else null.
  const char* DecodeValue(std::string_view value, LargeRecord* large, Batch& batch);
  const char* DecodeTensor(const TensorMessage& message, Tag& tag, const Metadata& metadata,
                           Batch& batch);
  static Metadata ReadMetadata(std::string_view bytes, Tag& tag);
  Tag& FindTag(std::string_view name);
  const Series* SeriesOf(Tag& tag, Kind kind, Mode mode);

  SeriesFinder find_series_;
  std::unordered_map<std::string_view, std::unique_ptr<Tag>> tags_;
  Tag* latest_ = nullptr;
  std::vector<std::string> notes_;
};

}  // namespace trainrules::tfevents
