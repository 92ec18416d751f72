#include "cli/baseline/file.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "model/text.h"
#include "outputs/json_writer.h"

namespace trainrules {
namespace {

constexpr std::string_view kFormat = "trainrules-baseline";
constexpr int64_t kVersion = 1;
constexpr auto kOneLine = JsonWriter::Layout::kOneLine;

constexpr auto kBinFigures = std::to_array<std::pair<std::string_view, double Bin::*>>(
    {{"mean", &Bin::mean}, {"median", &Bin::median}, {"max", &Bin::max}, {"pace", &Bin::pace}});

double Rounded(double value, int digits) {
  return IsFinite(value) ? std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr)
                         : value;
}

void WriteCurve(const Curve& curve, bool with_pace, JsonWriter& json) {
  json.Key("run").Count(curve.run);
  if (!curve.has_steps) json.Key("has_steps").Boolean(false);
  json.Key("points").Count(curve.points);
  json.Key("first_step").Step(curve.first_step);
  json.Key("last_step").Step(curve.last_step);
  json.Key("step").Array(
      curve.bins, [&](const Bin& bin) { json.Number(std::round(bin.step * 100) / 100); }, kOneLine);
  for (const auto& [key, figure] : kBinFigures) {
    const auto tells = [figure = figure](const Bin& bin) {
      return figure == &Bin::mean || (IsKnown(bin.*figure) && bin.*figure != bin.mean);
    };
    if (std::ranges::none_of(curve.bins, tells) || (figure == &Bin::pace && !with_pace)) continue;
    const auto write = [&json, figure = figure](const Bin& bin) {
      json.Number(Rounded(bin.*figure, 6));
    };
    json.Key(key).Array(curve.bins, write, kOneLine);
  }
}

void WriteExact(const std::vector<ExactPoint>& points, JsonWriter& json) {
  json.Key("step").Array(
      points, [&](const ExactPoint& point) { json.Step(point.step); }, kOneLine);
  const auto write = [&](std::string_view key, const auto& figure) {
    if (std::ranges::none_of(points, IsKnown, figure)) return;
    json.Key(key).Array(
        points, [&](const ExactPoint& point) { json.Number(figure(point)); }, kOneLine);
  };
  write("value", [](const ExactPoint& point) { return point.value; });
  for (size_t i = 0; i < ExactPoint::kStatistics.size(); ++i) {
    write(NameOf(ExactPoint::kStatistics.at(i)),
          [i](const ExactPoint& point) { return point.statistics.at(i); });
  }
}

void WriteSeries(const BaselineSeries& one, JsonWriter& json) {
  const Series& series = one.series;
  const auto write = [&](std::string_view key, std::string_view text) {
    if (!text.empty()) json.Key(key).String(text);
  };
  json.Key("name").String(series.name);
  write("label", series.label);
  write("mode", NameOf(series.mode));
  write("kind", NameOf(series.kind));
  write("worker", series.worker);
  write("device", series.device);
  json.Key("collections").Strings(series.collections);
  json.Key("curves").Array(one.curves, [&](const Curve& curve) {
    json.Object([&] { WriteCurve(curve, series.In("losses"), json); });
  });
  if (!one.exact.empty()) json.Key("exact").Object([&] { WriteExact(one.exact, json); });
}

// A JSON value that knows its place.
class Field {
 public:
  Field(simdjson::dom::element value, std::string place)
      : value_(value), place_(std::move(place)) {}

  [[noreturn]] void Fail(const std::string& message) const {
    throw std::runtime_error(place_.empty() ? message : place_ + ": " + message);
  }

  bool Has(std::string_view key) const { return value_[key].error() == simdjson::SUCCESS; }
  Field operator[](std::string_view key) const {
    if (!Has(key)) Fail(fmt::format("'{}' is missing", key));
    return {value_[key].value(), fmt::format("{}{}{}", place_, place_.empty() ? "" : ".", key)};
  }

  std::vector<Field> Items() const {
    std::vector<Field> items;
    for (const simdjson::dom::element item : As<simdjson::dom::array>("a list")) {
      items.emplace_back(item, fmt::format("{}[{}]", place_, items.size()));
    }
    return items;
  }

  // Null and a missing key are unknown.
  std::vector<double> Numbers(std::string_view key, size_t count) const {
    if (!Has(key)) return std::vector(count, kUnknown);
    std::vector<double> numbers;
    for (const Field& item : (*this)[key].Items()) numbers.push_back(item.Number());
    if (numbers.size() != count) (*this)[key].Fail("it is not as long as 'step'");
    return numbers;
  }

  double Number() const {
    if (value_.is_null()) return kUnknown;
    if (!value_.is_string()) return As<double>("a number");
    if (Text() == "Infinity" || Text() == "-Infinity")
      return Text()[0] == '-' ? -kInfinity : kInfinity;
    if (Text() != "NaN") Fail("expected a number");
    return kNan;
  }
  int64_t Whole() const { return As<int64_t>("a whole number"); }
  bool Boolean() const { return As<bool>("true or false"); }
  std::string Text() const { return std::string(As<std::string_view>("text")); }
  std::string TextOf(std::string_view key) const { return Has(key) ? (*this)[key].Text() : ""; }

  template <typename Enum>
  Enum ChoiceOf(std::string_view key, std::span<const std::string_view> names) const {
    if (!Has(key)) return Enum();
    if (const auto chosen = EnumNamed<Enum>(names, TextOf(key))) return *chosen;
    (*this)[key].Fail(fmt::format("unknown {} '{}'", key, TextOf(key)));
  }

 private:
  template <typename Value>
  Value As(std::string_view what) const {
    Value result{};
    if (value_.get(result) != simdjson::SUCCESS) Fail(fmt::format("expected {}", what));
    return result;
  }

  simdjson::dom::element value_;
  std::string place_;
};

Curve ReadCurve(const Field& field, size_t runs) {
  const int64_t run = field["run"].Whole();
  if (run < 0 || std::cmp_greater_equal(run, runs)) field["run"].Fail("there is no such run");
  Curve curve{static_cast<uint32_t>(run), !field.Has("has_steps") || field["has_steps"].Boolean(),
              static_cast<uint64_t>(field["points"].Whole()), field["first_step"].Whole(),
              field["last_step"].Whole()};
  for (const Field& step : field["step"].Items()) {
    if (!IsFinite(step.Number()) ||
        (!curve.bins.empty() && step.Number() < curve.bins.back().step)) {
      step.Fail("steps must be numbers that rise");
    }
    curve.bins.push_back({step.Number()});
  }
  for (const auto& [key, figure] : kBinFigures) {
    const std::vector<double> numbers = field.Numbers(key, curve.bins.size());
    for (size_t i = 0; i < numbers.size(); ++i) {
      Bin& bin = curve.bins[i];
      const bool is_optional = figure != &Bin::mean && !IsKnown(numbers[i]);
      if (!is_optional && !IsFinite(numbers[i])) field[key].Fail("expected finite numbers");
      bin.*figure = is_optional && figure != &Bin::pace ? bin.mean : numbers[i];
    }
  }
  return curve;
}

std::vector<ExactPoint> ReadExact(const Field& field) {
  std::vector<ExactPoint> points;
  for (const Field& step : field["step"].Items()) {
    if (!points.empty() && step.Whole() <= points.back().step) step.Fail("steps must rise");
    points.push_back({step.Whole()});
  }
  const std::vector<double> values = field.Numbers("value", points.size());
  for (size_t i = 0; i < points.size(); ++i) points[i].value = values[i];
  for (size_t which = 0; which < ExactPoint::kStatistics.size(); ++which) {
    const auto numbers = field.Numbers(NameOf(ExactPoint::kStatistics.at(which)), points.size());
    for (size_t i = 0; i < points.size(); ++i) points[i].statistics.at(which) = numbers[i];
  }
  return points;
}

BaselineSeries ReadSeries(const Field& field, size_t runs) {
  BaselineSeries one;
  Series& series = one.series;
  series.name = field["name"].Text();
  series.label = field.TextOf("label");
  series.worker = field.TextOf("worker");
  series.device = field.TextOf("device");
  series.mode = field.ChoiceOf<Mode>("mode", ModeNames());
  series.kind = field.ChoiceOf<Kind>("kind", KindNames());
  for (const Field& name : field["collections"].Items()) series.collections.push_back(name.Text());
  for (const Field& curve : field["curves"].Items()) one.curves.push_back(ReadCurve(curve, runs));
  if (field.Has("exact")) one.exact = ReadExact(field["exact"]);
  return one;
}

}  // namespace

std::string BaselineAsJson(const Baseline& baseline) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.Object([&] {
    json.Key("format").String(kFormat);
    json.Key("version").Step(kVersion);
    json.Key("runs").Array(baseline.runs, [&](const std::string& run) { json.String(run); });
    json.Key("series").Array(baseline.series, [&](const BaselineSeries& one) {
      json.Object([&] { WriteSeries(one, json); });
    });
  });
  return json.Take();
}

bool StartsLikeBaseline(std::string_view text) {
  return text.substr(0, 1024).find(fmt::format("\"{}\"", kFormat)) != std::string_view::npos;
}

Baseline ParseBaseline(std::string_view text) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (const auto error = parser.parse(text.data(), text.size()).get(root)) {
    const size_t conflict = text.find("\n<<<<<<<");
    if (conflict == std::string_view::npos) {
      throw std::runtime_error(fmt::format("it is not whole JSON: {}", error_message(error)));
    }
    throw std::runtime_error(fmt::format("line {} starts a merge conflict",
                                         std::ranges::count(text.substr(0, conflict), '\n') + 2));
  }
  const Field file(root, "");
  if (const int64_t version = file["version"].Whole(); version != kVersion) {
    file.Fail(fmt::format("it has version {}, and this release reads {}", version, kVersion));
  }
  Baseline baseline;
  for (const Field& run : file["runs"].Items()) baseline.runs.push_back(run.Text());
  for (const Field& series : file["series"].Items()) {
    baseline.series.push_back(ReadSeries(series, baseline.runs.size()));
  }
  std::ranges::stable_sort(baseline.series, ComesBefore, &BaselineSeries::series);
  return baseline;
}

}  // namespace trainrules
