#include "readers/tfprof/event_traces.h"

#include "readers/tfprof/report.h"
#include "readers/tfprof/run_metadata.h"
#include "readers/tfprof/wire.h"

namespace trainrules::tfprof {
namespace {

namespace event = tfevents::event;

constexpr uint32_t kTag = 1;
constexpr uint32_t kRunMetadata = 2;

// Nothing if the field is too long to load.
std::optional<std::string> Load(std::string_view event, uint32_t field,
                                const tfevents::LargeRecord* large) {
  const std::vector<int64_t> references = NumbersOf(event, tfevents::kLeftInFile + field);
  if (large == nullptr || references.empty()) return std::string(BytesOf(event, field));
  const Extent extent = large->ExtentAt(static_cast<uint64_t>(references.back()));
  if (extent.length > EventTraces::kMostBytes) return std::nullopt;
  return large->file().ReadString(extent.offset, extent.length);
}

}  // namespace

std::optional<std::string> EventTraces::Take(std::string_view event, tfevents::LargeRecord* large,
                                             Batch& batch) {
  if (auto graph = Load(event, event::kGraph, large); !graph || !graph->empty()) {
    graph_ = std::move(graph).value_or("");
  }
  const std::optional<std::string> tagged = Load(event, event::kRunMetadata, large);
  if (!tagged) return "a RunMetadata of over 256 MiB is not read";
  int64_t step = NumberOf(event, event::kStep);
  // add_run_metadata's step is optional, and most scripts put it in the tag instead.
  if (step == 0) step = std::max<int64_t>(StepInName(BytesOf(*tagged, kTag)), 0);
  try {
    const Capture capture = ParseRunMetadata(BytesOf(*tagged, kRunMetadata), graph_, step);
    if (!capture.steps.empty()) Report(capture, path_, worker_, series_, batch);
  } catch (const ReadError& error) {
    // Writers that only draw a graph make its times up, and the file's other events are good.
    return std::string("a RunMetadata is not read: ") + error.what();
  }
  return std::nullopt;
}

}  // namespace trainrules::tfprof
