#include "readers/tfevents/hook_format.h"

#include <fmt/core.h>

#include <map>

#include "model/format.h"
#include "readers/tfevents/fields.h"
#include "readers/tfevents/hook_event.h"
#include "readers/tfevents/record_reader.h"
#include "readers/tfevents/tensor_message.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfevents {
namespace {

Outlined OutlineOfHookEvent(int depth, uint32_t /*parent*/, uint32_t key) {
  if (depth == 0) return key == Bytes(event::kSummary) ? Outlined::kMessage : Outlined::kIfShort;
  if (depth == 1) return key == Bytes(summary::kValue) ? Outlined::kMessage : Outlined::kIfShort;
  return key == Bytes(value::kTensor) ? Outlined::kTensor : Outlined::kWhole;
}

// The header's name stands in for that of the folder which the writer made for its rank.
std::string WorkerOf(const HookHeader& header, std::string place) {
  if (header.worker.empty()) return place;
  const std::string folder = fmt::format("rank_{}", header.rank);
  if (header.workers > 1 && place.ends_with(folder)) {
    place.resize(place.size() - folder.size());
  } else if (!place.empty()) {
    place += '/';
  }
  return place + header.worker;
}

class HookReader : public RecordReader {
 public:
  HookReader(const std::filesystem::path& path, const ReadContext& context, const Origin& origin)
      : RecordReader(path, context, OutlineOfHookEvent), origin_(origin), worker_(origin.worker) {}

 private:
  bool Decode(std::string_view record, LargeRecord* large, Batch& batch) override {
    const HookEvent event = HookEvent::Parse(record);
    for (const std::string_view value : event.values) {
      AddValue(HookValue::Parse(value), event, large, batch);
    }
    // A large record's checksum is known only later, and the writer puts no news in one.
    if (large == nullptr) TakeNews(event, batch);
    return true;
  }

  void TakeNews(const HookEvent& event, Batch& batch) {
    if (event.header && event.header->version > HookHeader::kLatestVersion) {
      throw ReadError(
          fmt::format("the file has format {}, and this release reads up to {}: upgrade",
                      event.header->version, HookHeader::kLatestVersion));
    }
    if (event.header) worker_ = WorkerOf(*event.header, origin_.worker);
    if (event.lost_saves > 0) {
      problems().Note(
          batch, offset(),
          fmt::format("the hook could not write {} around step {}; the job's log says why",
                      FormatCount(event.lost_saves, "save"), event.step));
    }
    // A job that crashed has not finished, and the rules on silence should go on waiting for it.
    if (event.end == HookEvent::End::kFailed) {
      problems().Note(batch, offset(), fmt::format("{} after step {}", kFailedJobNote, event.step));
    } else if (event.end != HookEvent::End::kNone) {
      batch.ends_job = true;
    }
  }

  void AddValue(const HookValue& value, const HookEvent& event, LargeRecord* large, Batch& batch) {
    // These are for smdebug's API. Rules go by the statistics that are saved beside them.
    if (!context().as_written && value.name.starts_with("smdebug/reductions/")) return;
    if (value.number && !event.mode_step && !value.origin) {
      const Series& series = SeriesOf(value, Kind::kScalar, event.mode);
      batch.AddScalar(&series, *value.number, event.step, event.time);
      return;
    }
    Sample sample{.step = event.step, .time = event.time};
    auto tensor = std::make_shared<Tensor>();
    tensor->mode_step = event.mode_step;
    tensor->provenance = value.origin;
    if (value.number) {
      sample.series = &SeriesOf(value, Kind::kScalar, event.mode);
      sample.value = *value.number;
      Moments::OfRepeated(sample.value, 1).StoreIn(*tensor);
      batch.Add(sample, std::move(tensor));
      return;
    }

    const TensorMessage message(value.elements.value_or(value.outline.value_or("")), large);
    const bool has_numbers = value.elements && Describe(message.dtype()).size != 0;
    const bool one_number = has_numbers && message.count() == 1;
    sample.series = &SeriesOf(value, one_number ? Kind::kScalar : Kind::kTensor, event.mode);
    const ElementNeeds& needs = sample.series->needs_elements;
    tensor->dtype = message.dtype();
    tensor->shape = message.shape();
    (*tensor)[Statistic::kCount] = static_cast<double>(message.count());
    if (one_number) {
      sample.value = message.OnlyValue();
      Moments::OfRepeated(sample.value, 1).StoreIn(*tensor);
    } else if (has_numbers && sample.series->needs_statistics) {
      message.Reduce().StoreIn(*tensor);
    } else if (!value.elements) {
      value.StoreIn(*tensor, needs);
    } else if (message.dtype() == DType::kNone && !std::exchange(has_noted_type_, true)) {
      problems().Note(
          batch, offset(),
          fmt::format("the elements of '{}' are not read: they are no real numbers", value.name));
    }
    if (value.elements && needs.Any()) message.Keep(needs, *tensor);
    batch.Add(sample, std::move(tensor));
  }

  // Remembered here, since the run's table takes a lock and a copy of the name.
  const Series& SeriesOf(const HookValue& value, Kind kind, Mode mode) {
    if (const auto found = series_.find({value.name, kind, mode}); found != series_.end()) {
      return *found->second;
    }
    const Series& series =
        context().series.Intern({std::string(value.name), worker_, "", origin_.label, mode, kind},
                                [&] { return value.Collections(); });
    series_[{series.name, kind, mode}] = &series;
    return series;
  }

  const Origin& origin_;
  std::string worker_;
  std::map<std::tuple<std::string_view, Kind, Mode>, const Series*> series_;
  bool has_noted_type_ = false;
};

class HookFormat : public Format {
 public:
  std::string_view name() const override { return "trainrules"; }
  std::string_view description() const override {
    return "event files of the trainrules Python package (events.out.tfevents.*.trainrules)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string name = file.path().filename();
    if (name == "trainrules.control") return Claim::Skipped("a watcher's requests to the job");
    if (name.starts_with("non_finite-step-")) {
      return Claim::Skipped("what the hook kept of a non-finite value");
    }
    if (name.ends_with(".trainrules-copy")) {
      return Claim::Skipped("a TensorBoard copy of the hook's own data");
    }
    // The name counts too, for a file that is still empty or whose start is damaged.
    const bool by_name = name.starts_with("events.out.tfevents.") && name.ends_with(".trainrules");
    if (!by_name && !HookHeaderAt(file.head())) return std::nullopt;
    return Claim{.open =
                     [path = file.path()](const ReadContext& context, const Origin& origin) {
                       return std::make_unique<HookReader>(path, context, origin);
                     },
                 .source = file.path(),
                 .folder = file.absolute().parent_path()};
  }
};

}  // namespace
}  // namespace trainrules::tfevents

namespace trainrules {

std::unique_ptr<Format> MakeHookFormat() { return std::make_unique<tfevents::HookFormat>(); }

}  // namespace trainrules
