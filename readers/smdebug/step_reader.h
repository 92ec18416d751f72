#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "readers/smdebug/collections.h"
#include "readers/smdebug/metadata.h"
#include "readers/tfevents/event_reader.h"

namespace trainrules::smdebug {

// What one worker saved at one step. Either file may be absent.
struct StepFiles {
  std::filesystem::path events;
  std::filesystem::path index;
  int64_t step = 0;
  std::string worker;
};

// Gives a step's samples all at once, since a tensor's reductions are spread over its records.
class StepReader : public Reader {
 public:
  StepReader(StepFiles files, std::shared_ptr<Collections> collections, const ReadContext& context,
             const Origin& origin);

  Progress Read(uint64_t budget, Batch& batch) override;

 private:
  bool LoadIndex();
  Progress ReadEvents(uint64_t budget);
  void AddShapes();
  const Series& FindSeries(std::string_view name, Kind kind, Mode mode);

  StepFiles files_;
  std::shared_ptr<Collections> collections_;
  const ReadContext& context_;
  const Origin& origin_;
  tfevents::EventReader events_;
  bool started_ = false;
  std::optional<StepIndex> index_;
  Batch step_;
};

}  // namespace trainrules::smdebug
