#include "outputs/provenance.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/format.h"
#include "model/text.h"

namespace trainrules {
namespace {

std::span<const StackFrame> FramesOf(const Provenance& origin) {
  return origin.stack ? std::span(*origin.stack) : std::span<const StackFrame>();
}

void WriteFrameKeys(const StackFrame& frame, JsonWriter& json) {
  json.Key("file").StringOrNull(frame.path.substr(frame.path.find_last_of("/\\") + 1));
  json.Key("path").StringOrNull(frame.path);
  json.Key("line").Step(frame.line > 0 ? frame.line : kNoStep);
  json.Key("function").StringOrNull(frame.function);
  json.Key("source_line").StringOrNull(frame.source_line);
}

}  // namespace

std::string OperationAsText(const Provenance& origin) {
  std::string text(Trim(origin.op_type + " " + origin.op_name));
  if (origin.output.value_or(0) > 0) text += fmt::format(", output {},", *origin.output);
  return origin.device.empty() ? text : text + " on " + origin.device;
}

std::vector<std::string> StackAsLines(const Provenance& origin, const Terminal& terminal) {
  constexpr size_t kMostShown = 8;
  std::span<const StackFrame> frames = FramesOf(origin);
  std::vector<std::string> lines;
  if (frames.size() > kMostShown) {
    lines.push_back(terminal.Paint(
        Ink::kDim, FormatCount(frames.size() - kMostShown, "outer frame") + ", then"));
    frames = frames.last(kMostShown);
  }
  for (const StackFrame& frame : frames) {
    lines.push_back(Printable(fmt::format("{}:{} in {}", frame.path, frame.line, frame.function)));
    if (frame.source_line.empty()) continue;
    const Ink ink = &frame == &frames.back() ? Ink::kBold : Ink::kDim;
    lines.push_back("  " + terminal.Paint(ink, Printable(frame.source_line)));
  }
  return lines;
}

void WriteProvenance(const Provenance& origin, JsonWriter& json) {
  const std::span<const StackFrame> frames = FramesOf(origin);
  json.Object([&] {
    json.Key("op_type").StringOrNull(origin.op_type);
    json.Key("op_name").StringOrNull(origin.op_name);
    json.Key("output").Step(origin.output.value_or(kNoStep));
    json.Key("device").StringOrNull(origin.device);
    WriteFrameKeys(frames.empty() ? StackFrame() : frames.back(), json);
    json.Key("stack").Array(frames, [&](const StackFrame& frame) {
      json.Object([&] { WriteFrameKeys(frame, json); }, JsonWriter::Layout::kOneLine);
    });
  });
}

std::string ExecutedOpsAsText(std::span<const ExecutedOps> ops, const std::string& run,
                              const Terminal& terminal) {
  std::map<std::string, std::vector<const ExecutedOps*>> by_device;
  for (const ExecutedOps& one : ops) {
    if (one.run == run) by_device[one.device].push_back(&one);
  }
  std::string text;
  for (auto& [device, list] : by_device) {
    std::stable_sort(list.begin(), list.end(),
                     [](auto* a, auto* b) { return a->count > b->count; });
    uint64_t total = 0;
    std::vector<std::string> counts;
    for (const ExecutedOps* one : list) {
      total += one->count;
      counts.push_back(
          fmt::format("{} ×{}", one->op_type.empty() ? "(unknown)" : one->op_type, one->count));
    }
    text += fmt::format("  {} on {}\n    {}\n", FormatCount(total, "operation"),
                        device.empty() ? "no recorded device" : Printable(device),
                        terminal.Wrap(Join(counts, ", "), 4));
  }
  return text.empty() ? "" : "\n" + text;
}

}  // namespace trainrules
