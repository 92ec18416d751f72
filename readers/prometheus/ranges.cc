#include "readers/prometheus/ranges.h"

#include <algorithm>

#include "readers/follow/file_stamp.h"
#include "readers/prometheus/feed.h"
#include "readers/prometheus/feed_files.h"
#include "readers/stream.h"

namespace trainrules::prometheus {
namespace {

struct Span {
  double first = kInfinity;
  double last = -kInfinity;
};

// A log of the machine may cover much more than the job, so only steps count.
void AddTimesOfSteps(const StreamPlan& plan, Span& span) {
  constexpr uint64_t kBudget = 512 << 10;
  constexpr double kEarliestDate = 1e9;  // Smaller times count from the job's start.
  const LocalStorage storage;
  ThreadPool pool(1);
  SeriesTable series([](Series& one) { one.needs_statistics = false; });
  const ReadContext context{storage, pool, series};
  Stream stream(plan, context, kBudget);
  for (Batch batch; stream.Next(batch) != nullptr;) {
    for (const Sample& sample : batch.samples) {
      if (sample.step == kNoStep || !IsFinite(sample.time) || sample.time < kEarliestDate) continue;
      span = {std::min(span.first, sample.time), std::max(span.last, sample.time)};
    }
  }
}

Span SpanOfRun(std::vector<SourceSpec> sources, const std::string& run,
               const FolderNamer& name_folder) {
  // A pipe can be read only once.
  std::erase_if(sources,
                [](const SourceSpec& one) { return FeedAt(one.path) || IsPipe(one.path); });
  const Discovery found = Discover(sources, name_folder);
  const bool is_among_them = std::ranges::count(found.runs, run, &RunPlan::name) > 0;
  Span span;
  for (const RunPlan& plan : found.runs) {
    if (is_among_them && plan.name != run) continue;
    for (const StreamPlan& stream : plan.streams) {
      if (!stream.front().is_checkpoint) AddTimesOfSteps(stream, span);
    }
  }
  return span;
}

}  // namespace

void SettleRanges(const std::vector<SourceSpec>& sources, const FolderNamer& name_folder) {
  for (const SourceSpec& source : sources) {
    const std::shared_ptr<Feed> feed = FeedAt(source.path);
    if (!feed || feed->has_range()) continue;
    const RangeQuery& query = feed->query();
    const double now = UnixSeconds();
    const auto absolute = [now](RangeQuery::Time time) {
      return time.seconds + (time.is_from_now ? now : 0);
    };
    const bool is_followed = IsFollowed(source.path);
    Span span{now, now};
    if (query.start) {
      span.first = absolute(*query.start);
    } else if (const Span run = SpanOfRun(sources, source.run, name_folder);
               run.first <= run.last) {
      // A point stands for the time since the one before it.
      span = {std::min(run.first + query.every_seconds, run.last), run.last};
    } else if (!is_followed) {
      feed->Fail("give it a 'start', since no other source has steps with recorded times");
      continue;
    }
    if (is_followed) span.last = kInfinity;
    feed->SetRange(span.first, query.end ? absolute(*query.end) : span.last);
  }
}

}  // namespace trainrules::prometheus
