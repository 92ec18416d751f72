#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "model/alert.h"
#include "model/profile_report.h"
#include "outputs/html/confusion.h"
#include "outputs/html/sketch.h"

namespace trainrules {

// Each has room for its own number of lines, so that no kind of series crowds out another.
enum class LineGroup : uint8_t { kLoss, kCurve, kPace, kSystem, kLayer, kReading, kOther, kRule };

inline constexpr size_t kLineGroupCount = static_cast<size_t>(LineGroup::kRule) + 1;

struct ChartLine {
  Series series;
  LineGroup group;
  Sketch sketch;
  std::string shown;  // "value", a statistic's name, "pace", or a rule's expression.
  std::string rule;   // Set for LineGroup::kRule.
};

// Adds to what readers must work out for the series.
void DeclareChartNeeds(Series& series);

// Gathers what the report draws of one run, in bounded memory but for its profiles. It outlives
// the run's series.
class RunCharts : public Tracer {
 public:
  explicit RunCharts(std::string run) : run_(std::move(run)) {}

  // Before the judge is fed the same samples.
  void Add(std::span<const Sample> samples);
  void Add(std::shared_ptr<const Profile> profile) {
    profiles_.push_back({run_, std::move(profile)});
  }
  void KeepNewestProfiles(size_t count);
  Trace* Open(std::string_view rule, std::string_view shown, const Series& series,
              bool has_fired) override;

  const std::string& run() const { return run_; }
  const std::deque<ChartLine>& lines() const { return lines_; }
  uint64_t left_out() const { return left_out_; }  // Series for which there was no room.
  // The last value of each, by name.
  const std::map<std::string, double>& importances() const { return importances_; }
  const std::map<std::string, double>& hyperparameters() const { return hyperparameters_; }
  const ConfusionTally& confusion() const { return confusion_; }
  const std::vector<RunProfile>& profiles() const { return profiles_; }
  const UsageTally& usage() const { return usage_; }

 private:
  // Where the samples of one series go.
  struct Route {
    bool is_bound = false;
    bool has_classes = false;
    ChartLine* line = nullptr;
    std::optional<Statistic> statistic;  // What the line follows of a tensor.
    double* last_value = nullptr;
    ChartLine* pace = nullptr;
    Point paced_from;
  };

  Route Bind(const Sample& first);
  ChartLine* NewLine(const Series& series, LineGroup group, std::string_view shown);

  std::string run_;
  std::vector<Route> routes_;  // By series index.
  std::deque<ChartLine> lines_;
  std::array<size_t, kLineGroupCount> line_counts_{};
  std::map<std::string, std::array<size_t, 2>> trace_counts_;  // By rule: from the start, and late.
  std::set<std::string> paced_workers_;
  uint64_t left_out_ = 0;
  std::map<std::string, double> importances_;
  std::map<std::string, double> hyperparameters_;
  ConfusionTally confusion_;
  std::vector<RunProfile> profiles_;
  UsageTally usage_;
  bool has_telemetry_ = false;
};

}  // namespace trainrules
