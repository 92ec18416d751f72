#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "readers/gpu/system_metric.h"
#include "readers/reader.h"
#include "readers/wandb/items.h"

namespace trainrules::wandb {

// Turns stats records, the readings of wandb's system monitor, into samples.
class StatsDecoder {
 public:
  StatsDecoder(const ReadContext& context, std::string worker)
      : context_(context), worker_(std::move(worker)) {}

  // Throws MalformedRecord or protozero::exception, and then has added nothing.
  void Decode(std::string_view message, Batch& batch);

  // Whether there were records, and none held readings under keys.
  bool understood_none() const { return saw_record_ && metrics_.empty(); }

 private:
  SystemMetric& MetricOf(const std::string& name);

  const ReadContext& context_;
  std::string worker_;
  Items items_;
  std::unordered_map<std::string, SystemMetric> metrics_;
  bool saw_record_ = false;
  std::set<std::string> workers_that_name_gpus_;
};

}  // namespace trainrules::wandb
