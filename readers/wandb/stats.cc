#include "readers/wandb/stats.h"

#include <algorithm>

#include "model/text.h"
#include "readers/tfevents/wire.h"

namespace trainrules::wandb {
namespace {

using protozero::pbf_wire_type;
using protozero::tag_and_type;

constexpr uint32_t kTimestamp = tag_and_type(2, pbf_wire_type::length_delimited);
constexpr uint32_t kItem = tag_and_type(3, pbf_wire_type::length_delimited);
constexpr uint32_t kSeconds = tag_and_type(1, pbf_wire_type::varint);
constexpr uint32_t kNanoseconds = tag_and_type(2, pbf_wire_type::varint);

constexpr std::string_view kGpu = "gpu.";
// A second copy of the readings of each GPU that the logging process has open.
constexpr std::string_view kOwnGpu = "gpu.process.";
// Where several machines log to one run, their label follows each key.
constexpr std::string_view kLabelMark = "/l:";

double DecodeTimestamp(protozero::pbf_reader timestamp) {
  double time = 0;
  while (timestamp.next()) {
    if (timestamp.tag_and_type() == kSeconds) {
      time += static_cast<double>(timestamp.get_int64());
    } else if (timestamp.tag_and_type() == kNanoseconds) {
      time += timestamp.get_int32() / 1e9;
    } else {
      timestamp.skip();
    }
  }
  return time;
}

SystemMetric::Meaning MeaningOf(const std::string& name, const std::string& worker) {
  SystemMetric::Meaning meaning{{name, worker}};
  std::string_view reading = name;
  if (const size_t mark = reading.find(kLabelMark); mark != std::string_view::npos) {
    meaning.key.worker = reading.substr(mark + kLabelMark.size());
    reading = reading.substr(0, mark);
  }
  const bool is_copy = reading.starts_with(kOwnGpu);
  if (reading.starts_with(kGpu)) {
    reading.remove_prefix(is_copy ? kOwnGpu.size() : kGpu.size());
    const size_t digits = std::ranges::find_if_not(reading, IsDigit) - reading.begin();
    meaning.key.device = reading.substr(0, digits);
    reading.remove_prefix(digits);
  }
  if (meaning.key.device.empty()) {
    meaning.key.label = "system";  // A script may log a "cpu" or "memory" of its own.
  } else if (!is_copy && reading == ".gpu") {
    meaning.role = SystemMetric::Role::kGpuUtilization;
  } else if (!is_copy && reading == ".memoryAllocatedBytes") {
    meaning.role = SystemMetric::Role::kGpuMemory;
  }
  return meaning;
}

}  // namespace

void StatsDecoder::Decode(std::string_view message, Batch& batch) {
  saw_record_ = true;
  items_.Clear();
  double time = kUnknown;
  for (auto reader = tfevents::Message(message); reader.next();) {
    if (reader.tag_and_type() == kTimestamp) {
      time = DecodeTimestamp(reader.get_message());
    } else if (reader.tag_and_type() == kItem) {
      items_.Add(tfevents::TakeBytes(reader));
    } else {
      reader.skip();
    }
  }

  std::set<std::string> own_gpus;
  for (const Item& item : items_.all()) {
    if (!item.name.starts_with(kOwnGpu)) continue;
    const SeriesKey& key = MetricOf(item.name).meaning().key;
    own_gpus.insert(key.device);
    workers_that_name_gpus_.insert(key.worker);
  }
  for (const Item& item : items_.all()) {
    if (!item.number) continue;
    using User = SystemMetric::User;
    SystemMetric& metric = MetricOf(item.name);
    const SeriesKey& key = metric.meaning().key;
    // In a container the monitor cannot find its process among a GPU's users, and names none.
    if (workers_that_name_gpus_.contains(key.worker)) {
      metric.Add(*item.number, time, batch,
                 own_gpus.contains(key.device) ? User::kThisJob : User::kNotThisJob);
    } else {
      metric.Add(*item.number, time, batch);
    }
  }
}

SystemMetric& StatsDecoder::MetricOf(const std::string& name) {
  const auto found = metrics_.find(name);
  if (found != metrics_.end()) return found->second;
  return metrics_.try_emplace(name, MeaningOf(name, worker_), context_).first->second;
}

}  // namespace trainrules::wandb
