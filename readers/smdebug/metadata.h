#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/series.h"
#include "readers/io/storage.h"

// The JSON files of a trial. The parsers throw ReadError.
namespace trainrules::smdebug {

struct ShapeEntry {
  std::string name;
  std::vector<int64_t> shape;
};

// What one worker saved at one step.
struct StepIndex {
  Mode mode = Mode::kGlobal;
  std::optional<int64_t> mode_step;
  uint64_t event_file_bytes = 0;  // Where its last record ends; 0 if the step has only shapes.
  std::vector<ShapeEntry> shapes;
};

struct CollectionSpec {
  std::string name;
  std::vector<std::string> patterns;
  std::vector<std::string> tensor_names;
};

StepIndex ParseStepIndex(const ByteSource& file);
std::vector<CollectionSpec> ParseCollections(const ByteSource& file);
// From the same file: how many workers make a step complete.
uint64_t ParseWorkerCount(const ByteSource& file);

}  // namespace trainrules::smdebug
