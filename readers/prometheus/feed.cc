#include "readers/prometheus/feed.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <tuple>

#include "readers/io/storage.h"
#include "readers/remote/retry.h"

namespace trainrules::prometheus {
namespace {

constexpr int64_t kMostPointsPerSeries = 1'000'000;
constexpr size_t kMostSeries = 100'000;
// The first request shows how many series there are. The server refuses over 11,000 points of each.
constexpr int64_t kFirstWindow = 20;
constexpr int64_t kLongestWindow = 10'000;
constexpr int64_t kPointsPerWindow = 500'000;

int64_t Milliseconds(double seconds) { return std::llround(seconds * 1000); }

std::string TimeInWords(double seconds) {
  const auto whole = static_cast<std::time_t>(seconds);
  std::tm parts{};
  std::array<char, 64> text{};
  return {text.data(),
          std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&whole, &parts))};
}

// Unlike tmpfile(), it follows TMPDIR.
std::FILE* NamelessFile() {
  std::error_code ignored;
  std::string path = std::filesystem::temp_directory_path(ignored) / "trainrules-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  ::unlink(path.c_str());
  return ::fdopen(descriptor, "w+");
}

}  // namespace

bool Feed::has_range() const {
  const std::lock_guard lock(mutex_);
  return range_.has_value();
}

void Feed::SetRange(double start, double end) {
  const std::lock_guard lock(mutex_);
  range_ = {start, end};
}

void Feed::Fail(std::string cause) {
  const std::lock_guard lock(mutex_);
  failure_ = std::move(cause);
}

std::string Feed::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void Feed::Advance(double until) {
  std::unique_lock lock(mutex_);
  if (!range_) return;
  const auto [start, end] = *range_;
  lock.unlock();
  const int64_t first = Milliseconds(start);
  const int64_t step = Milliseconds(query_.every_seconds);
  const int64_t last = Milliseconds(std::min(end, until));
  const int64_t points = last < first ? 0 : (last - first) / step + 1;
  try {
    if (points - points_done_ > kMostPointsPerSeries) {
      FailForGood(
          fmt::format("{} is over 1,000,000 points of each series; give a later 'start' or "
                      "a longer 'every'",
                      RangeInWords()));
    }
    while (points_done_ < points) {
      const auto series = static_cast<int64_t>(std::max<size_t>(naming_.size(), 1));
      // Series may begin at any time, so the window grows by steps.
      const int64_t window = std::clamp<int64_t>(
          std::min(kPointsPerWindow / series, kFirstWindow + 4 * points_done_), 1, kLongestWindow);
      const int64_t count = std::min(window, points - points_done_);
      Fetch({first + points_done_ * step, first + (points_done_ + count - 1) * step, step});
      points_done_ += count;
    }
    complete_until_ = until >= end ? kInfinity : std::max<double>(until, complete_until_);
    Fail("");
  } catch (const RemoteError& error) {
    Fail(error.what());
  }
}

void Feed::Fetch(const Grid& grid) {
  const RetryPolicy policy{
      .service = name_, .outlasts_refusals = points_done_ > 0, .carries_steps = false};
  std::vector<NamedPoint> points;
  for (const RangeQuery::Expression& expression : query_.expressions) {
    RangeResult result;
    Retry(policy, [&] { result = QueryRange(query_.server(), expression.text, grid); });
    const size_t before = points.size();
    for (const RangeResult::Series& series : result.series) {
      naming_.AddPoints(series, expression.name, expression.text, points);
    }
    if (naming_.size() > kMostSeries)
      FailForGood("over 100,000 series; choose fewer by their labels");
    constexpr size_t kMostWarnings = 10;
    const std::lock_guard lock(mutex_);
    if (points.size() > before) answered_.insert(expression.text);
    for (const std::string& warning : result.warnings) {
      if (warnings_.size() < kMostWarnings) warnings_.insert(warning);
    }
  }
  Append(std::move(points));
}

void Feed::Append(std::vector<NamedPoint> points) {
  if (points.empty()) return;
  std::ranges::stable_sort(points, [](const NamedPoint& a, const NamedPoint& b) {
    return a.time != b.time ? a.time < b.time : a.key != b.key && *a.key < *b.key;
  });
  std::vector<Point> records;
  for (const NamedPoint& point : points) {
    // A GPU that pods share is listed once for each.
    const bool is_repeat = !records.empty() && records.back().named.key == point.key &&
                           records.back().named.time == point.time;
    if (!is_repeat) records.push_back({.named = point});
  }
  if (!file_) file_.reset(NamelessFile());
  const auto bytes = static_cast<ssize_t>(records.size() * sizeof(Point));
  if (!file_ ||
      ::pwrite(::fileno(file_.get()), records.data(), bytes, static_cast<off_t>(size_)) != bytes) {
    FailForGood("cannot keep the points in a temporary file; set TMPDIR to a place with room");
  }
  size_ += bytes;
}

void Feed::ReadAt(uint64_t offset, std::span<char> into) const {
  if (!into.empty() && ::pread(::fileno(file_.get()), into.data(), into.size(),
                               static_cast<off_t>(offset)) != std::ssize(into)) {
    throw ReadError("cannot read the points back from their temporary file");
  }
}

std::string Feed::RangeInWords() const {
  const std::lock_guard lock(mutex_);
  const auto [start, end] = range_.value_or(std::pair(0.0, 0.0));
  return fmt::format("from {} to {}", TimeInWords(start),
                     end < kInfinity ? TimeInWords(end) : "now");
}

std::vector<std::string> Feed::Notes() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> notes;
  for (const RangeQuery::Expression& expression : query_.expressions) {
    if (!answered_.contains(expression.text))
      notes.push_back("'" + expression.text + "' gave no points");
  }
  for (const std::string& warning : warnings_) notes.push_back("the server warns: " + warning);
  return notes;
}

}  // namespace trainrules::prometheus
