#include "readers/gpu/dcgm_text.h"

#include <algorithm>
#include <cmath>

#include "model/text.h"
#include "readers/console/probe.h"
#include "readers/gpu/gpu_log.h"
#include "readers/gpu/prometheus_text.h"
#include "readers/text/timestamp.h"

namespace trainrules {
namespace {

constexpr std::string_view kPrefix = "DCGM_";
constexpr std::string_view kUtilization = "DCGM_FI_DEV_GPU_UTIL";

// DCGM says "no data" with a few values at the top of each type.
bool IsBlank(double value) {
  constexpr double kBlankInt32 = 0x7FFFFFF0;
  constexpr double kBlankDouble = 0x1p47;
  const auto is_near = [&](double blank) { return value >= blank && value < blank + 16; };
  return !IsFinite(value) || std::abs(value) > 9e18 || is_near(kBlankInt32) ||
         is_near(kBlankDouble);
}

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
    if (!IsBlank(metric->value)) AddMetric(*metric, line, batch);
  }

  void AddMetric(const prometheus::Metric& metric, const Line& line, Batch& batch) {
    std::string device(metric.Label("gpu").empty() ? metric.Label("UUID") : metric.Label("gpu"));
    if (device.empty()) return;  // Of a switch or a CPU.
    const std::string_view instance = metric.Label("GPU_I_ID");
    if (!instance.empty()) device.append("/").append(instance);
    const std::string_view host = metric.Label("Hostname");
    GpuReading reading{.name = metric.name,
                       .device = device,
                       .value = metric.value,
                       .time = IsKnown(metric.time) ? metric.time : time_,
                       .is_percent = metric.name.ends_with("_UTIL"),
                       .host = host.empty() ? metric.Label("hostname") : host};
    // A MIG instance has no utilization, though it may print 0. Its engine's activity stands in.
    if (!instance.empty() && reading.is_percent) return;
    Add(reading, line, batch);
    if (!instance.empty() && metric.name == "DCGM_FI_PROF_GR_ENGINE_ACTIVE" &&
        !context().as_written) {
      reading.name = kUtilization;
      reading.value *= 100;
      reading.is_percent = true;
      Add(reading, line, batch);
    }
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
