#include "readers/gpu/dcgm_text.h"

#include <algorithm>

#include "model/text.h"
#include "readers/console/probe.h"
#include "readers/gpu/dcgm_metric.h"
#include "readers/gpu/gpu_log.h"
#include "readers/gpu/prometheus_text.h"
#include "readers/text/timestamp.h"

namespace trainrules {
namespace {

constexpr std::string_view kPrefix = DcgmMetric::kPrefix;

class DcgmTextReader : public GpuLogReader {
 public:
  DcgmTextReader(const std::filesystem::path& path, const ReadContext& context,
                 const Origin& origin)
      : GpuLogReader(path, context, origin) {}

 private:
  void OnLine(const Line& line, Batch& batch) override {
    const std::string_view text = Trim(line.text);
    if (!text.starts_with(kPrefix)) {
      // A loop may print the date before each scrape. Other exporters' metrics are left alone.
      const std::string_view date = prometheus::IsComment(text) ? Trim(text.substr(1)) : text;
      time_ = timestamps_.ParseDateLine(date).value_or(time_);
      return;
    }
    // The exporter ends every line, and the value comes last.
    if (!line.terminated) return NoteUnfinished(line, batch);
    const std::optional<prometheus::Metric> metric = prometheus::ParseMetric(text);
    if (!metric) return SkipLine(line, "it is not a metric in Prometheus's text format", batch);
    const std::optional<DcgmMetric> gpu = DcgmMetric::Of(*metric);
    if (!gpu) return;
    GpuReading reading{.name = metric->name,
                       .device = gpu->device,
                       .value = metric->value,
                       .time = IsKnown(metric->time) ? metric->time : time_,
                       .is_percent = gpu->is_percent,
                       .host = gpu->host};
    Add(reading, line, batch);
    if (!gpu->utilization || context().as_written) return;
    reading.name = DcgmMetric::kUtilization;
    reading.value = *gpu->utilization;
    reading.is_percent = true;
    Add(reading, line, batch);
  }

  double time_ = kUnknown;
  TimestampParser timestamps_;
};

class DcgmTextFormat : public Format {
 public:
  std::string_view name() const override { return "dcgm-exporter"; }
  std::string_view description() const override { return "GPU metrics saved from dcgm-exporter"; }

  std::optional<Claim> Recognise(Candidate& file) override {
    const HeadLines head(file);
    const auto is_dcgm = [](std::string_view line) {
      return line.starts_with(kPrefix) && prometheus::ParseMetric(line);
    };
    if (std::ranges::none_of(head.lines(), is_dcgm)) return std::nullopt;
    const auto others = std::ranges::count_if(head.lines(), [](std::string_view line) {
      return !prometheus::IsComment(line) && !prometheus::ParseMetric(line);
    });
    if (others * 2 > std::ssize(head.lines()) || console::IsCodeOrProse(file) ||
        (others > 0 && IsJobOutput(file))) {
      return std::nullopt;
    }
    return ClaimGpuLog<DcgmTextReader>(file);
  }
};

}  // namespace

std::unique_ptr<Format> MakeDcgmTextFormat() { return std::make_unique<DcgmTextFormat>(); }

}  // namespace trainrules
