#include "readers/tfdbg/file_set.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "model/text.h"
#include "readers/io/files.h"
#include "readers/tfdbg/fields.h"
#include "readers/tfevents/framing.h"

namespace trainrules::tfdbg {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "tfdbg_events.";
constexpr std::array<std::string_view, 6> kPartNames = {
    "metadata", "source_files", "stack_frames", "graphs", "execution", "graph_execution_traces"};

std::string RunIdIn(std::string_view record) {
  constexpr auto kNested = protozero::pbf_wire_type::length_delimited;
  auto message = Message(record);
  if (!message.next(event::kMetadata, kNested)) return "";
  auto inner = message.get_message();
  return inner.next(metadata::kRunId, kNested) ? inner.get_string() : "";
}

}  // namespace

fs::path FileSet::PathOf(Part part) const {
  return folder / (stem + "." + std::string(kPartNames.at(static_cast<size_t>(part))));
}

std::optional<std::pair<FileSet, Part>> ParseDumpPath(const fs::path& path) {
  const std::string name = path.filename();
  if (!name.starts_with(kPrefix)) return std::nullopt;
  const size_t last_dot = name.rfind('.');
  const auto part = EnumNamed<Part>(kPartNames, name.substr(last_dot + 1));
  if (!part || last_dot < kPrefix.size()) return std::nullopt;

  FileSet set{.folder = path.parent_path(), .stem = name.substr(0, last_dot)};
  const char* const end = name.data() + last_dot;
  const char* host = std::from_chars(name.data() + kPrefix.size(), end, set.seconds).ptr;
  set.host.assign(host != end && *host == '.' ? host + 1 : host, end);
  return std::pair(std::move(set), *part);
}

std::vector<FileSet> SetsIn(const fs::path& folder) {
  std::vector<FileSet> sets;
  for (const fs::path& path : EntriesOf(folder)) {
    auto parsed = ParseDumpPath(path);
    if (parsed && parsed->second == Part::kMetadata) sets.push_back(std::move(parsed->first));
  }
  std::ranges::sort(sets, {}, [](const FileSet& set) { return std::tie(set.seconds, set.stem); });
  return sets;
}

std::optional<std::string> RunIdOf(const FileSet& set, const Storage& storage) {
  using tfevents::kHeaderBytes;
  constexpr uint64_t kLongestMetadata = 4096;
  try {
    const auto file = storage.Open(set.PathOf(Part::kMetadata));
    const std::string bytes = file->ReadString(0, kLongestMetadata);
    const auto length =
        bytes.size() < kHeaderBytes ? std::nullopt : tfevents::PayloadLength(bytes.data());
    if (length && kHeaderBytes + *length <= bytes.size()) {
      return RunIdIn(std::string_view(bytes).substr(kHeaderBytes, *length));
    }
    if (!file->complete()) return std::nullopt;
  } catch (const ReadError&) {
    // The set then stands alone.
  } catch (const protozero::exception&) {
    // Likewise.
  }
  return "";
}

}  // namespace trainrules::tfdbg
