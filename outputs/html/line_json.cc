#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>

#include "outputs/html/page_json.h"
#include "outputs/json.h"

namespace trainrules {
namespace {

using Lines = std::vector<const ChartLine*>;
using Mark = Sketch::Mark;

constexpr size_t kTrendParts = 128;
constexpr uint64_t kFewestPointsForTrend = 200;

// Indexed by LineGroup.
constexpr std::array<std::string_view, kLineGroupCount> kGroupNames = {
    "loss", "curve", "pace", "system", "layer", "reading", "other", "rule"};
constexpr std::array<size_t, kLineGroupCount> kMostWritten = {256,  256, 256, 256,
                                                              1536, 128, 128, 0};

// Each level halves something: first the buckets, then the number of lines, and last the spikes.
struct Thrift {
  static constexpr size_t kLastLevel = 11;
  size_t level = 0;

  size_t LinesOf(size_t group) const {
    return std::max<size_t>(kMostWritten.at(group) >> Past(2), 2);
  }
  Sketch::Detail DetailOf(const Sketch& sketch) const {
    const Sketch::Detail most = sketch.most();
    return {std::max<size_t>(most.buckets >> (std::min<size_t>(level, 2) + Past(6)), 16),
            std::max<size_t>(most.events >> (2 * Past(7)), 2)};
  }
  size_t Past(size_t start) const { return level - std::min(level, start); }
};

bool HasTrend(const ChartLine& line) {
  return line.group != LineGroup::kLayer && line.sketch.count() >= kFewestPointsForTrend;
}

size_t TrendParts(const Sketch& sketch, Sketch::Detail detail) {
  return std::min<uint64_t>({kTrendParts, detail.buckets, sketch.count() / 8});
}

// The lines of the first offenders of each alert: what the rule showed, and the series itself.
std::set<const ChartLine*> LinesOfAlerts(const RunCharts& charts,
                                         std::span<const Alert* const> alerts) {
  std::multimap<SeriesKey, const Alert*> offenders;
  for (const Alert* alert : alerts) {
    if (alert->run != charts.run()) continue;
    for (size_t i = 0; i < std::min(alert->series.size(), kMostOffendersDrawn); ++i) {
      offenders.emplace(alert->series[i], alert);
    }
  }
  std::set<const ChartLine*> lines;
  for (const ChartLine& line : charts.lines()) {
    for (auto [entry, end] = offenders.equal_range(line.series); entry != end; ++entry) {
      const Alert& alert = *entry->second;
      if (line.rule.empty() || (line.rule == alert.rule && line.shown == alert.context.shown)) {
        lines.insert(&line);
      }
    }
  }
  return lines;
}

// In the order of their first points. Of a group that has too many, those with an alert or a NaN
// come before the rest, which are the first ones or, of layers, some from every depth.
Lines Choose(const RunCharts& charts, const std::set<const ChartLine*>& of_alerts, Thrift thrift) {
  std::array<Lines, kLineGroupCount> groups;
  for (const ChartLine& line : charts.lines()) {
    if (line.rule.empty()) groups.at(static_cast<size_t>(line.group)).push_back(&line);
  }
  std::set<const ChartLine*> chosen = of_alerts;
  for (size_t group = 0; group < kLineGroupCount; ++group) {
    Lines& lines = groups.at(group);
    size_t room = thrift.LinesOf(group);
    const auto finite = std::ranges::stable_partition(
        lines, [](const ChartLine* line) { return line->sketch.non_finite_count() > 0; });
    for (const auto part : {std::span(lines.begin(), finite.begin()), std::span(finite)}) {
      const size_t count = std::min(room, part.size());
      const bool spreads = static_cast<LineGroup>(group) == LineGroup::kLayer;
      for (size_t i = 0; i < count; ++i) chosen.insert(part[spreads ? i * part.size() / count : i]);
      room -= count;
    }
  }
  Lines lines;
  for (const ChartLine& line : charts.lines()) {
    if (chosen.contains(&line) && line.sketch.count() > 0) lines.push_back(&line);
  }
  return lines;
}

const BaselineSeries* BaselineOf(const ChartLine& line, const Baseline* baseline) {
  const bool is_recorded = line.shown == "value" || line.shown == "l2" || line.shown == "pace";
  if (baseline == nullptr || !is_recorded || line.sketch.axis() != Sketch::Axis::kStep) {
    return nullptr;
  }
  return baseline->Find(line.series);
}

size_t MostBytes(const Lines& lines, const Baseline* baseline, Thrift thrift) {
  constexpr size_t kKeyBytes = 330;
  constexpr size_t kBandBytes = 2400;
  size_t bytes = 0;
  for (const ChartLine* line : lines) {
    const Sketch& sketch = line->sketch;
    const Sketch::Detail detail = thrift.DetailOf(sketch);
    const size_t points =
        sketch.MostPoints(detail) + (HasTrend(*line) ? TrendParts(sketch, detail) : 0);
    bytes += kKeyBytes + line->series.name.size() + line->series.layer.size() +
             points * (sketch.axis() == Sketch::Axis::kTime ? 26 : 20) +
             (BaselineOf(*line, baseline) != nullptr ? kBandBytes : 0);
  }
  return bytes;
}

void WritePoints(const std::vector<Mark>& points, JsonWriter& json) {
  json.Key("x").Array(points,
                      [&](const Mark& mark) { json.Number(std::round(mark.x * 100) / 100); });
  json.Key("y").Array(points, [&](const Mark& mark) { WriteRounded(mark.y, json); });
}

// The band of the paces, which is that of the means with the paces in their place.
std::vector<BandPoint> PaceBand(BaselineSeries series) {
  for (Curve& curve : series.curves) {
    std::erase_if(curve.bins, [](const Bin& bin) { return !IsFinite(bin.pace); });
    for (Bin& bin : curve.bins) bin.mean = bin.pace;
  }
  return series.Band();
}

void WriteBand(const std::vector<BandPoint>& band, JsonWriter& json) {
  if (band.empty()) return;
  json.Key("band").Object([&] {
    json.Key("x").Array(band, [&](const BandPoint& point) { json.Number(std::round(point.step)); });
    for (const auto& part : {std::pair("low", &BandPoint::low), std::pair("high", &BandPoint::high),
                             std::pair("centre", &BandPoint::centre)}) {
      json.Key(part.first).Array(band, [&](const BandPoint& point) {
        WriteRounded(point.*part.second, json);
      });
    }
  });
}

void WriteLine(const ChartLine& line, const Baseline* baseline, Thrift thrift, JsonWriter& json) {
  constexpr std::array<std::string_view, 3> kAxes = {"step", "time", "position"};
  const Sketch& sketch = line.sketch;
  const Sketch::Detail detail = thrift.DetailOf(sketch);
  WriteSeriesKeys(line.series, json);
  json.Key("group").String(kGroupNames.at(static_cast<size_t>(line.group)));
  json.Key("collections").Strings(line.series.collections);
  json.Key("shown").String(line.shown);
  if (!line.rule.empty()) json.Key("rule").String(line.rule);
  json.Key("axis").String(kAxes.at(static_cast<size_t>(sketch.axis())));
  json.Key("count").Count(sketch.count());
  json.Key("non_finite").Count(sketch.non_finite_count());
  WriteRounded(sketch.mean(), json.Key("mean"));
  WritePoints(sketch.Points(detail), json);
  if (HasTrend(line)) {
    json.Key("trend").Object([&] { WritePoints(sketch.Trend(TrendParts(sketch, detail)), json); });
  }
  if (const BaselineSeries* known_good = BaselineOf(line, baseline)) {
    WriteBand(line.group == LineGroup::kPace ? PaceBand(*known_good) : known_good->Band(), json);
  }
}

}  // namespace

void WriteRounded(double value, JsonWriter& json) {
  if (IsFinite(value)) {
    std::array<char, 32> text{};
    const char* end =
        std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, 5).ptr;
    std::from_chars(text.data(), end, value);
  }
  json.Number(value);
}

void WriteLines(const RunCharts& charts, std::span<const Alert* const> alerts,
                const Baseline* baseline, size_t bytes, JsonWriter& json) {
  const std::set<const ChartLine*> of_alerts = LinesOfAlerts(charts, alerts);
  Thrift thrift;
  Lines lines = Choose(charts, of_alerts, thrift);
  while (thrift.level < Thrift::kLastLevel && MostBytes(lines, baseline, thrift) > bytes) {
    ++thrift.level;
    lines = Choose(charts, of_alerts, thrift);
  }
  json.Key("lines").Array(lines, [&](const ChartLine* line) {
    json.Object([&] { WriteLine(*line, baseline, thrift, json); });
  });
  const auto is_series = [](const ChartLine& line) {
    return line.rule.empty() && line.sketch.count() > 0;
  };
  const auto unwritten =
      std::ranges::count_if(charts.lines(), is_series) -
      std::ranges::count_if(lines, [&](const ChartLine* line) { return is_series(*line); });
  json.Key("lines_left_out").Count(charts.left_out() + static_cast<uint64_t>(unwritten));
}

}  // namespace trainrules
