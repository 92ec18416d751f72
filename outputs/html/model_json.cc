#include <algorithm>
#include <cmath>
#include <set>

#include "outputs/html/page_json.h"

namespace trainrules {
namespace {

using NamedValue = std::pair<std::string, double>;

constexpr size_t kMostFeatures = 15;
constexpr size_t kMostMeasures = 8;
constexpr size_t kMostHyperparameters = 60;
constexpr size_t kMostClasses = 20;

void WriteValues(std::string_view key, const std::vector<NamedValue>& values, size_t most,
                 JsonWriter& json) {
  WriteFirst(key, values, most, json, [&](const NamedValue& one) {
    json.Key("name").String(one.first);
    WriteRounded(one.second, json.Key("value"));
  });
}

// "feature_importance/gain/age" is the gain of "age", and "average_shap/age" its SHAP value.
void WriteImportances(const std::map<std::string, double>& importances, JsonWriter& json) {
  constexpr std::string_view kPrefix = "feature_importance/";
  std::map<std::string, std::vector<NamedValue>> by_measure;
  for (const auto& [full_name, value] : importances) {
    std::string_view name = full_name;
    if (!IsFinite(value) || name == "average_shap/bias") continue;
    if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
    const size_t slash = name.find('/');
    const std::string measure(slash == std::string_view::npos ? "importance"
                                                              : name.substr(0, slash));
    by_measure[measure].emplace_back(name.substr(slash + 1), value);
  }
  std::vector<std::pair<std::string, std::vector<NamedValue>>> measures(by_measure.begin(),
                                                                        by_measure.end());
  for (auto& [measure, features] : measures) {
    std::ranges::stable_sort(features, std::greater<>(),
                             [](const NamedValue& one) { return std::abs(one.second); });
  }
  WriteFirst("importances", measures, kMostMeasures, json, [&](const auto& measure) {
    json.Key("measure").String(measure.first);
    WriteValues("features", measure.second, kMostFeatures, json);
  });
}

void WriteConfusion(const ConfusionTally::Matrix& matrix, JsonWriter& json) {
  struct Totals {
    int32_t number = 0;
    uint64_t labelled = 0;
    uint64_t predicted = 0;
    uint64_t mistakes = 0;
  };
  std::map<int32_t, Totals> by_class;
  uint64_t examples = 0;
  uint64_t right = 0;
  for (const auto& [pair, count] : matrix.counts) {
    const auto [label, prediction] = pair;
    by_class[label].labelled += count;
    by_class[prediction].predicted += count;
    for (const int32_t number : {label, prediction}) {
      by_class[number].number = number;
      by_class[number].mistakes += label == prediction ? 0 : count;
    }
    examples += count;
    right += label == prediction ? count : 0;
  }
  std::vector<Totals> classes;
  classes.reserve(by_class.size());
  for (const auto& [number, totals] : by_class) classes.push_back(totals);
  std::ranges::stable_sort(classes, std::greater<>(), &Totals::mistakes);
  const auto shown = std::span(classes).first(std::min(classes.size(), kMostClasses));
  std::ranges::sort(shown, {}, &Totals::number);

  json.Key("mode").StringOrNull(NameOf(matrix.mode));
  json.Key("first_step").Step(matrix.first_step);
  json.Key("last_step").Step(matrix.last_step);
  json.Key("examples").Count(examples);
  json.Key("right").Count(right);
  WriteFirst("classes", classes, kMostClasses, json, [&](const Totals& label) {
    json.Key("number").Step(label.number);
    json.Key("labelled").Count(label.labelled);
    json.Key("predicted").Count(label.predicted);
    json.Key("taken_for").Array(shown, [&](const Totals& prediction) {
      const auto found = matrix.counts.find({label.number, prediction.number});
      json.Count(found == matrix.counts.end() ? 0 : found->second);
    });
  });
}

}  // namespace

void WriteModelKeys(const RunCharts& charts, JsonWriter& json) {
  WriteImportances(charts.importances(), json);
  WriteValues("hyperparameters", {charts.hyperparameters().begin(), charts.hyperparameters().end()},
              kMostHyperparameters, json);
  const ConfusionTally::Matrix matrix = charts.confusion().Latest();
  if (!matrix.counts.empty()) json.Key("confusion").Object([&] { WriteConfusion(matrix, json); });
}

}  // namespace trainrules
