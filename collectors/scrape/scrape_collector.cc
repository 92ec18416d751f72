#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "collectors/collector.h"
#include "collectors/host/kernel_files.h"
#include "model/text.h"
#include "net/http.h"
#include "net/url.h"
#include "readers/gpu/dcgm_metric.h"

namespace trainrules {
namespace {

constexpr std::string_view kXid = "DCGM_FI_DEV_XID_ERRORS";

// One scrape's metrics, by worker, device and label.
class Rows {
 public:
  void Add(std::string_view worker, const std::string& device, const std::string& label,
           std::string_view name, double value) {
    const auto [entry, is_new] =
        places_.try_emplace({std::string(worker), device, label}, rows_.size());
    if (is_new) rows_.push_back({std::string(worker), device, label});
    Readings& row = rows_[entry->second];
    // A GPU that pods share is listed once for each.
    if (device.empty() || !Has(row, name)) row.Add(name, value);
  }

  // The exporter may list no Xid until there is one, which would then look like an old one.
  void AddAbsentXids() {
    for (Readings& row : rows_) {
      if (!row.device.empty() && !Has(row, kXid)) row.Add(kXid, 0);
    }
  }

  std::vector<Readings> Take() { return std::move(rows_); }

 private:
  static bool Has(const Readings& row, std::string_view name) {
    return std::ranges::any_of(row.values, [&](const auto& one) { return one.first == name; });
  }

  std::map<std::tuple<std::string, std::string, std::string>, size_t> places_;
  std::vector<Readings> rows_;
};

class ScrapeCollector : public Collector {
 public:
  ScrapeCollector(const CollectorSource& source, const std::atomic<bool>& is_stopping)
      : source_(source) {
    const std::optional<Url> url = Url::Parse(source.url);
    if (!url) throw Unavailable("the url must start with http:// or https://");
    origin_ = url->Origin();
    const std::string_view host = url->host();
    call_ = {.url = source.url,
             .headers = source.headers,
             .timeout_seconds = 10,
             .most_body_bytes = 16 << 20,
             .use_proxy = host != "localhost" && host != "127.0.0.1" && host != "[::1]",
             .allow_compressed = true,
             .cancelled = [&is_stopping] { return is_stopping.load(); }};
    call_.headers.emplace_back("Accept", "text/plain;version=0.0.4");
  }

  std::vector<Readings> Sample() override {
    constexpr size_t kMostMetrics = 10'000;
    const HttpReply reply = client_.Send(call_);
    if (!reply.ok()) Fail(reply.Describe());
    Rows rows;
    size_t taken = 0;
    for (const std::string_view line : kernel::Split(reply.body, "\r\n")) {
      const std::string_view text = Trim(line);
      if (text.empty() || prometheus::IsComment(text)) continue;
      const std::optional<prometheus::Metric> metric = prometheus::ParseMetric(text);
      if (!metric) {
        Fail(fmt::format("offset {} of the answer is not in Prometheus's text format",
                         line.data() - reply.body.data()));
      }
      if (!HasWantedName(metric->name) || !HasWantedLabels(*metric)) continue;
      if (++taken > kMostMetrics) Fail("over 10,000 metrics; choose some with 'names' or 'labels'");
      Add(*metric, rows);
    }
    if (taken == 0) Fail("it has no metric that fits 'names' and 'labels'");
    if (HasWantedName(kXid)) rows.AddAbsentXids();
    return rows.Take();
  }

 private:
  [[noreturn]] void Fail(const std::string& cause) const {
    throw std::runtime_error(origin_ + ": " + cause);
  }

  bool HasWantedName(std::string_view name) const {
    const auto fits = [&](const std::string& glob) { return GlobMatches(glob, name); };
    return source_.names.empty() || std::ranges::any_of(source_.names, fits);
  }

  bool HasWantedLabels(const prometheus::Metric& metric) const {
    return std::ranges::all_of(source_.labels, [&](const auto& label) {
      return GlobMatches(label.second, metric.Label(label.first));
    });
  }

  void Add(const prometheus::Metric& metric, Rows& rows) const {
    if (!metric.name.starts_with(DcgmMetric::kPrefix)) {
      std::set<std::string> labels;
      for (const auto& [name, text] : metric.labels) labels.insert(std::string(name) + "=" + text);
      return rows.Add("", "", Join(labels, " "), metric.name, metric.value);
    }
    const std::optional<DcgmMetric> gpu = DcgmMetric::Of(metric);
    if (!gpu || (gpu->is_percent && !(metric.value >= 0 && metric.value <= 100))) return;
    const std::string_view worker = source_.worker.empty() ? gpu->host : "";
    rows.Add(worker, gpu->device, "", metric.name, metric.value);
    if (gpu->utilization) {
      rows.Add(worker, gpu->device, "", DcgmMetric::kUtilization, *gpu->utilization);
    }
  }

  CollectorSource source_;
  std::string origin_;  // The rest of the URL can hold a secret.
  HttpCall call_;
  HttpClient client_;
};

}  // namespace

std::unique_ptr<Collector> MakeScrapeCollector(const CollectorSource& source,
                                               const std::atomic<bool>& is_stopping) {
  return std::make_unique<ScrapeCollector>(source, is_stopping);
}

}  // namespace trainrules
