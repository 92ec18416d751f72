#include "readers/prometheus/feed_format.h"

#include <algorithm>
#include <unordered_map>

#include "model/text.h"
#include "readers/prometheus/feed.h"
#include "readers/prometheus/feed_files.h"

namespace trainrules {
namespace {

using prometheus::Feed;

class FeedReader : public Reader {
 public:
  FeedReader(std::filesystem::path path, const ReadContext& context, std::string worker)
      : path_(std::move(path)), context_(context), worker_(std::move(worker)) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    const auto file = context_.storage.Open(path_);
    std::vector<Feed::Point> points(std::min(budget + sizeof(Feed::Point), file->size() - offset_) /
                                    sizeof(Feed::Point));
    const size_t bytes = points.size() * sizeof(Feed::Point);
    file->ReadAt(offset_, {reinterpret_cast<char*>(points.data()), bytes});
    for (const auto& [zero, point] : points) {
      batch.AddScalar(SeriesOf(point.key), FromData(point.value), kNoStep, point.time);
    }
    offset_ += bytes;
    batch.bytes += bytes;
    if (offset_ < file->size()) return Progress::kMore;
    return file->complete() ? Progress::kDone : Progress::kWaiting;
  }

 private:
  const Series* SeriesOf(const SeriesKey* recorded) {
    const Series*& series = series_[recorded];
    if (series != nullptr) return series;
    SeriesKey key = *recorded;
    if (key.worker.empty()) key.worker = worker_;
    series = &context_.series.Intern(key, [] { return std::vector<std::string>{"telemetry"}; });
    return series;
  }

  std::filesystem::path path_;
  const ReadContext& context_;
  std::string worker_;
  uint64_t offset_ = 0;
  std::unordered_map<const SeriesKey*, const Series*> series_;
};

class PrometheusFormat : public Format {
 public:
  std::string_view name() const override { return "prometheus"; }
  std::string_view description() const override { return "a config's Prometheus range queries"; }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::shared_ptr<Feed> feed = prometheus::FeedAt(file.path());
    if (!feed) return std::nullopt;
    return Claim{.open =
                     [path = file.path()](const ReadContext& context, const Origin& origin) {
                       return std::make_unique<FeedReader>(path, context, origin.worker);
                     },
                 .note = Join(feed->Notes(), "; "),
                 .source = file.path(),
                 .folder = file.absolute(),
                 .telemetry = true};
  }
};

}  // namespace

std::unique_ptr<Format> MakePrometheusFormat() { return std::make_unique<PrometheusFormat>(); }

}  // namespace trainrules
