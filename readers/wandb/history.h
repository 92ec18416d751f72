#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "readers/reader.h"
#include "readers/wandb/items.h"

namespace trainrules::wandb {

// Turns history records, the rows that `wandb.log` writes, into samples.
class HistoryDecoder {
 public:
  // `step_key` is the user's choice, or "".
  HistoryDecoder(const ReadContext& context, Origin origin, std::string step_key)
      : context_(context), origin_(std::move(origin)), step_key_(std::move(step_key)) {}

  // Throws MalformedRecord or protozero::exception, and then has added nothing.
  void Decode(std::string_view message, Batch& batch);

  int64_t step() const { return step_; }
  // The user's step key, if there were rows and none had it.
  std::optional<std::string> MissingStepKey() const;

 private:
  void Advance(std::optional<int64_t> own_step);
  const Series* SeriesOf(const std::string& name, Kind kind);

  const ReadContext& context_;
  Origin origin_;
  std::string step_key_;
  bool step_key_seen_ = false;
  int64_t step_ = kNoStep;
  std::optional<int64_t> last_own_step_;
  bool own_step_counts_calls_ = true;
  Items items_;
  std::unordered_map<std::string, const Series*> scalars_;
  std::unordered_map<std::string, const Series*> histograms_;
};

}  // namespace trainrules::wandb
