#include "readers/smdebug/metadata.h"

#include <simdjson.h>

#include <algorithm>

#include "model/text.h"

namespace trainrules::smdebug {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::object;

constexpr uint64_t kLargestFile = 64 << 20;

template <typename Interpret>
auto ParseFile(const ByteSource& file, const Interpret& interpret) {
  if (file.size() > kLargestFile) throw ReadError("the file is larger than 64 MiB");
  try {
    simdjson::dom::parser parser;
    const element root = parser.parse(simdjson::padded_string(file.ReadString(0, file.size())));
    return interpret(root);
  } catch (const simdjson::simdjson_error& error) {
    throw ReadError(std::string("not the JSON that smdebug writes: ") + error.what());
  }
}

// A list that is absent or null counts as empty.
std::vector<element> ListAt(element parent, std::string_view key) {
  std::vector<element> items;
  array list;
  if (parent[key].get(list) != simdjson::SUCCESS) return items;
  for (const element item : list) items.push_back(item);
  return items;
}

std::vector<std::string> StringsAt(element parent, std::string_view key) {
  std::vector<std::string> strings;
  for (const element item : ListAt(parent, key)) strings.emplace_back(std::string_view(item));
  return strings;
}

}  // namespace

StepIndex ParseStepIndex(const ByteSource& file) {
  return ParseFile(file, [](element root) {
    StepIndex index;
    const std::string mode = Lowercase(std::string_view(root["meta"]["mode"]));
    index.mode = EnumNamed<Mode>(ModeNames(), mode).value_or(Mode::kGlobal);
    if (int64_t step = 0; root["meta"]["mode_step"].get(step) == simdjson::SUCCESS) {
      index.mode_step = step;
    }
    for (const element record : ListAt(root, "tensor_payload")) {
      const uint64_t end = uint64_t{record["start_idx"]} + uint64_t{record["length"]};
      index.event_file_bytes = std::max(index.event_file_bytes, end);
    }
    for (const element record : ListAt(root, "shape_payload")) {
      ShapeEntry& entry = index.shapes.emplace_back();
      entry.name = std::string_view(record["tensorname"]);
      for (const element size : ListAt(record, "shape")) entry.shape.push_back(int64_t{size});
    }
    return index;
  });
}

std::vector<CollectionSpec> ParseCollections(const ByteSource& file) {
  return ParseFile(file, [](element root) {
    std::vector<CollectionSpec> collections;
    const object all = root["collections"];
    for (const auto [name, settings] : all) {
      collections.push_back({std::string(name), StringsAt(settings, "include_regex"),
                             StringsAt(settings, "tensor_names")});
    }
    return collections;
  });
}

uint64_t ParseWorkerCount(const ByteSource& file) {
  return ParseFile(file, [](element root) { return uint64_t{root["_meta"]["num_workers"]}; });
}

}  // namespace trainrules::smdebug
