#include "outputs/html/run_charts.h"

#include <algorithm>

namespace trainrules {
namespace {

// Indexed by LineGroup. Rules have their own limits.
constexpr std::array<size_t, kLineGroupCount> kMostLines = {256,  512, 256, 512,
                                                            4096, 128, 256, SIZE_MAX};
constexpr size_t kMostTracesOfARule = 128;
constexpr size_t kMostLateTracesOfARule = 32;
constexpr size_t kMostLastValues = 20'000;

// The first few lines of a group are what people zoom into.
constexpr size_t kFineLines = 8;
constexpr Sketch::Detail kFine = {2048, 1000};
constexpr Sketch::Detail kPlain = {512, 250};
constexpr Sketch::Detail kCoarse = {128, 16};

bool InAny(const Series& series, std::initializer_list<std::string_view> collections) {
  return std::ranges::any_of(collections, [&](std::string_view one) { return series.In(one); });
}

bool HasClasses(const Series& series) {
  return series.kind == Kind::kTensor && InAny(series, {"labels", "predictions"});
}

std::optional<LineGroup> GroupOf(const Series& series) {
  if (InAny(series, {"hyperparameters", "feature_importance", "trees", "clock", "profile", "tfprof",
                     "op_outputs", "summaries", "bookkeeping"})) {
    return std::nullopt;
  }
  if (InAny(series, {"gradients", "weights", "biases", "activations"})) return LineGroup::kLayer;
  if (series.In("losses")) return LineGroup::kLoss;
  if (series.In("metrics")) return LineGroup::kCurve;
  if (series.kind != Kind::kScalar) return std::nullopt;
  if (series.In("telemetry")) {
    return series.collections.size() > 1 ? LineGroup::kSystem : LineGroup::kReading;
  }
  const bool is_curve = InAny(series, {"grad_norm", "weight_norm", "learning_rate", "loss_scale",
                                       "throughput", "step_time", "data_time"});
  return is_curve ? LineGroup::kCurve : LineGroup::kOther;
}

// A layer is drawn by its size, and a loss for each example by its mean.
Statistic StatisticToDraw(const Tensor& tensor, LineGroup group) {
  if (group != LineGroup::kLayer) return Statistic::kMean;
  for (const Statistic statistic :
       {Statistic::kL2, Statistic::kRms, Statistic::kAbsMean, Statistic::kAbsMax, Statistic::kStd,
        Statistic::kL1, Statistic::kVariance, Statistic::kMax, Statistic::kMean}) {
    if (IsKnown(tensor[statistic])) return statistic;
  }
  return Statistic::kL2;
}

double ValueToDraw(const Sample& sample, std::optional<Statistic> statistic) {
  if (!statistic || sample.tensor == nullptr) return sample.value;
  const Tensor& tensor = *sample.tensor;
  // Statistics are of the finite elements, and would hide the others.
  if (tensor[Statistic::kFinite] == 0) return tensor[Statistic::kHasNan] == 0 ? kInfinity : kNan;
  return tensor[*statistic];
}

// Seconds for each step since `from`. Points that were flushed together wait for a later time.
void AddPace(const Sample& sample, Point& from, Sketch& pace) {
  if (sample.step == kNoStep || !IsFinite(sample.time)) return;
  if (from.step != kNoStep && sample.step >= from.step && sample.time >= from.time) {
    if (sample.step == from.step || sample.time == from.time) return;
    const double steps = static_cast<double>(sample.step) - static_cast<double>(from.step);
    pace.Add(sample, (sample.time - from.time) / steps);
  }
  from = {sample.step, sample.time};
}

}  // namespace

void DeclareChartNeeds(Series& series) {
  if (series.kind == Kind::kScalar) return;
  if (HasClasses(series)) series.needs_elements.classes = true;
  if (HasClasses(series) || GroupOf(series)) series.needs_statistics = true;
}

ChartLine* RunCharts::NewLine(const Series& series, LineGroup group, std::string_view shown) {
  size_t& count = line_counts_.at(static_cast<size_t>(group));
  if (count == kMostLines.at(static_cast<size_t>(group))) {
    ++left_out_;
    return nullptr;
  }
  Sketch::Detail detail = kPlain;
  if (group == LineGroup::kLayer ||
      (group == LineGroup::kRule && GroupOf(series) == LineGroup::kLayer)) {
    detail = kCoarse;
  } else if (count < kFineLines && (group == LineGroup::kLoss || group == LineGroup::kCurve)) {
    detail = kFine;
  }
  ++count;
  return &lines_.emplace_back(ChartLine{series, group, Sketch(detail), std::string(shown)});
}

RunCharts::Route RunCharts::Bind(const Sample& first) {
  const Series& series = *first.series;
  Route route{.is_bound = true, .has_classes = HasClasses(series)};
  has_telemetry_ = has_telemetry_ || series.In("telemetry");
  if (IsKnown(first.value) && InAny(series, {"feature_importance", "hyperparameters"})) {
    auto& values = series.In("hyperparameters") ? hyperparameters_ : importances_;
    if (values.size() < kMostLastValues) route.last_value = &values[series.name];
  }
  const std::optional<LineGroup> group = GroupOf(series);
  if (!group) return route;

  if (first.tensor != nullptr && (!IsKnown(first.value) || group == LineGroup::kLayer)) {
    route.statistic = StatisticToDraw(*first.tensor, *group);
  }
  route.line = NewLine(series, *group, route.statistic ? NameOf(*route.statistic) : "value");
  if (group == LineGroup::kLoss && series.mode != Mode::kEval && first.step != kNoStep &&
      IsFinite(first.time) && paced_workers_.insert(series.worker).second) {
    route.pace = NewLine(series, LineGroup::kPace, "pace");
  }
  return route;
}

void RunCharts::Add(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    const uint32_t index = sample.series->index;
    if (index >= routes_.size()) routes_.resize(index + 1);
    Route& route = routes_[index];
    if (!route.is_bound) route = Bind(sample);
    if (route.line != nullptr) route.line->sketch.Add(sample, ValueToDraw(sample, route.statistic));
    if (route.pace != nullptr) AddPace(sample, route.paced_from, route.pace->sketch);
    if (route.last_value != nullptr) *route.last_value = sample.value;
    if (route.has_classes) confusion_.Add(sample);
  }
  if (has_telemetry_) usage_.Add(run_, samples);
}

void RunCharts::KeepNewestProfiles(size_t count) {
  if (profiles_.size() <= count) return;
  profiles_.erase(profiles_.begin(), profiles_.end() - static_cast<ptrdiff_t>(count));
}

Trace* RunCharts::Open(std::string_view rule, std::string_view shown, const Series& series,
                       bool has_fired) {
  const ChartLine* own = series.index < routes_.size() ? routes_[series.index].line : nullptr;
  if (own != nullptr && own->shown == shown) return nullptr;
  size_t& count = trace_counts_[std::string(rule)].at(has_fired ? 1 : 0);
  if (count == (has_fired ? kMostLateTracesOfARule : kMostTracesOfARule)) return nullptr;
  ++count;
  ChartLine* line = NewLine(series, LineGroup::kRule, shown);
  line->rule = rule;
  return &line->sketch;
}

}  // namespace trainrules
