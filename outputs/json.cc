#include "outputs/json.h"

#include <array>

#include "outputs/provenance.h"

namespace trainrules {
namespace {

constexpr auto kOneLine = JsonWriter::Layout::kOneLine;

std::string_view VerdictName(Verdict verdict) {
  constexpr std::array<std::string_view, 3> kVerdicts = {"passed", "failed", "not_judged"};
  return kVerdicts.at(static_cast<size_t>(verdict));
}

template <typename Items, typename WriteKeys>
void WriteObjects(std::string_view key, const Items& items, JsonWriter& json,
                  const WriteKeys& write_keys) {
  json.Key(key).Array(items,
                      [&](const auto& item) { json.Object([&] { write_keys(item); }, kOneLine); });
}

void WritePointKeys(const Point& point, JsonWriter& json) {
  json.Key("step").Step(point.step);
  json.Key("time").Number(point.time);
  json.Key("value").Number(point.value);
}

void WriteContext(const AlertContext& context, JsonWriter& json) {
  json.Key("last_good_step").Step(context.last_good_step);
  json.Key("shown").StringOrNull(context.shown);
  WriteObjects("history", context.history, json,
               [&](const Point& point) { WritePointKeys(point, json); });
  if (const auto& threshold = context.threshold) {
    const auto keys = [&] {
      json.Key("value").Number(threshold->value);
      json.Key("fires").String(threshold->is_upper ? "above" : "below");
      json.Key("of").String(threshold->is_of_level ? "level" : "point");
    };
    json.Key("threshold").Object(keys, kOneLine);
  }
  for (const Reading& reading : context.readings) {
    const auto keys = [&] {
      json.Key("name").String(reading.name);
      WritePointKeys(reading.point, json);
    };
    json.Key(reading.role).Object(keys, kOneLine);
  }
  if (context.origin) WriteProvenance(*context.origin, json.Key("origin"));
  if (!context.checkpoint) return;
  const auto keys = [&] {
    json.Key("path").String(context.checkpoint->path);
    json.Key("step").Step(context.checkpoint->step);
  };
  json.Key("checkpoint").Object(keys, kOneLine);
}

void WriteShape(const std::vector<int64_t>& shape, JsonWriter& json) {
  json.Key("shape").Array(
      shape, [&](int64_t size) { json.Step(size); }, kOneLine);
}

void WriteTensorKeys(const Tensor& tensor, JsonWriter& json) {
  if (tensor.dtype != DType::kNone) json.Key("dtype").String(Describe(tensor.dtype).name);
  if (tensor.shape) WriteShape(*tensor.shape, json);
  for (size_t i = 0; i <= static_cast<size_t>(Statistic::kAbsMax); ++i) {
    const auto statistic = static_cast<Statistic>(i);
    if (IsKnown(tensor[statistic])) json.Key(NameOf(statistic)).Number(tensor[statistic]);
  }
  if (IsKnown(tensor[Statistic::kFinite]))
    json.Key("finite").Boolean(tensor[Statistic::kFinite] == 1);
  if (tensor.buckets.empty()) return;
  json.Key("buckets").Array(tensor.buckets, [&](const Bucket& bucket) {
    json.Array(std::array{bucket.left, bucket.right, bucket.count},
               [&](double number) { json.Number(number); });
  });
}

template <typename Result>
void WriteInputs(const Result& result, JsonWriter& json) {
  WriteSources(result.sources, json);
  WriteObjects("runs", result.runs, json, [&](const RunOutcome& run) {
    json.Key("name").String(run.name);
    json.Key("series").Count(run.series);
    json.Key("samples").Count(run.samples);
    json.Key("last_step").Step(run.last_step);
    if constexpr (std::is_same_v<Result, Report>) {
      json.Key("judged").Boolean(run.judged);
      json.Key("verdict").String(VerdictName(run.verdict));
    }
  });
}

void WriteComparisons(const Report& report, JsonWriter& json) {
  json.Key("baseline_runs").Count(report.baseline_runs);
  WriteObjects("comparisons", report.comparisons, json, [&](const Comparison& one) {
    json.Key("run").String(one.run);
    json.Key("rule").String(one.rule);
    WriteSeriesKeys(one.series, json);
    json.Key("figure").String(one.figure);
    json.Key("first_step").Step(one.first_step);
    json.Key("last_step").Step(one.last_step);
    json.Key("value").Number(one.value);
    json.Key("baseline").Number(one.baseline);
    json.Key("change").Number(one.change);
    json.Key("low").Number(one.low);
    json.Key("high").Number(one.high);
    json.Key("offends").Boolean(one.offends);
  });
}

}  // namespace

void WriteSources(const std::vector<Source>& sources, JsonWriter& json) {
  WriteObjects("sources", sources, json, [&](const Source& source) {
    json.Key("path").String(source.path);
    json.Key("format").String(source.format);
    json.Key("run").String(source.run);
  });
}

void WriteProblems(const std::vector<Problem>& problems, JsonWriter& json) {
  WriteObjects("problems", problems, json, [&](const Problem& problem) {
    json.Key("kind").String(problem.kind == Problem::Kind::kDamage ? "damage" : "note");
    json.Key("path").String(problem.path);
    problem.offset ? json.Key("offset").Count(*problem.offset) : json.Key("offset").Null();
    json.Key("message").String(problem.message);
  });
}

void WriteSeriesKeys(const Series& series, JsonWriter& json) {
  json.Key("name").String(series.name);
  json.Key("worker").StringOrNull(series.worker);
  json.Key("device").StringOrNull(series.device);
  json.Key("mode").StringOrNull(
      NameOf(series.recorded_mode == Mode::kNone ? series.mode : series.recorded_mode));
  json.Key("label").StringOrNull(series.label);
}

void WriteAlert(const Alert& alert, JsonWriter& json) {
  const Point resolved = alert.resolved.value_or(Point());
  json.Object([&] {
    json.Key("id").String(alert.id);
    json.Key("rule").String(alert.rule);
    json.Key("severity").String(NameOf(alert.severity));
    json.Key("run").String(alert.run);
    if (!alert.also_in.empty()) json.Key("also_in").Strings(alert.also_in);
    json.Key("step").Step(alert.step);
    json.Key("since_step").Step(alert.since_step);
    json.Key("resolved_step").Step(resolved.step);
    json.Key("time").Number(alert.time);
    json.Key("since_time").Number(alert.since_time);
    json.Key("resolved_time").Number(resolved.time);
    const std::string_view ending = alert.ended_by_restart ? "restart" : "recovery";
    json.Key("resolved_by").StringOrNull(alert.resolved ? ending : "");
    WriteObjects("series", alert.series, json,
                 [&](const Series& series) { WriteSeriesKeys(series, json); });
    json.Key("message").String(alert.message);
    json.Key("advice").String(alert.advice);
    json.Key("context").Object([&] { WriteContext(alert.context, json); });
    json.Key("caused_by").StringOrNull(alert.caused_by);
    if (!alert.waiver) return;
    json.Key("waiver").Object([&] {
      json.Key("reason").String(alert.waiver->reason);
      json.Key("expires").String(alert.waiver->expires);
    });
  });
}

std::string ReportAsJson(const Report& report, std::string_view version) {
  constexpr std::array<std::string_view, 3> kStatuses = {"fired", "passed", "no_data"};
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.Object([&] {
    json.Key("version").String(version);
    json.Key("verdict").String(VerdictName(report.verdict));
    json.Key("not_judged").Strings(report.not_judged);
    WriteInputs(report, json);
    json.Key("alerts").Array(report.alerts, [&](const Alert& alert) { WriteAlert(alert, json); });
    WriteObjects("rules", report.rules, json, [&](const RuleOutcome& rule) {
      json.Key("name").String(rule.name);
      json.Key("status").String(kStatuses.at(static_cast<size_t>(rule.status)));
      json.Key("why").String(rule.why);
      json.Key("required").Boolean(rule.required);
      json.Key("series").Count(rule.series);
      json.Key("evaluations").Count(rule.evaluations);
      if (rule.status == RuleOutcome::Status::kNoData) json.Key("needs").StringOrNull(rule.needs);
    });
    if (report.baseline_runs > 0) WriteComparisons(report, json);
    WriteProblems(report.problems, json);
  });
  return json.Take();
}

std::string InventoryAsJson(const Inventory& inventory, std::string_view version) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.Object([&] {
    json.Key("version").String(version);
    WriteInputs(inventory, json);
    WriteObjects("series", inventory.series, json, [&](const SeriesSummary& summary) {
      json.Key("run").String(summary.run);
      WriteSeriesKeys(summary.series, json);
      json.Key("kind").String(NameOf(summary.series.kind));
      json.Key("collections").Strings(summary.series.collections);
      json.Key("points").Count(summary.points);
      json.Key("first_step").Step(summary.first_step);
      json.Key("last_step").Step(summary.last_step);
      json.Key("restarts").Count(summary.restarts);
      if (summary.series.stands_for)
        json.Key("statistic").String(NameOf(*summary.series.stands_for));
      if (summary.dtype != DType::kNone) json.Key("dtype").String(Describe(summary.dtype).name);
      if (summary.shape) WriteShape(*summary.shape, json);
    });
    WriteObjects("executed_ops", inventory.executed_ops, json, [&](const ExecutedOps& ops) {
      json.Key("run").String(ops.run);
      json.Key("device").StringOrNull(ops.device);
      json.Key("op_type").StringOrNull(ops.op_type);
      json.Key("count").Count(ops.count);
    });
    WriteObjects("skipped", inventory.skipped, json, [&](const SkippedFile& file) {
      json.Key("path").String(file.path);
      json.Key("reason").String(file.reason);
    });
    WriteProblems(inventory.problems, json);
  });
  return json.Take();
}

std::string SampleAsJsonLine(const Sample& sample, std::string_view run, std::string_view file) {
  JsonWriter json(kOneLine);
  json.Object([&] {
    WriteSeriesKeys(*sample.series, json);
    json.Key("step").Step(sample.step);
    json.Key("mode_step")
        .Step(sample.tensor != nullptr ? sample.tensor->mode_step.value_or(kNoStep) : kNoStep);
    json.Key("time").Number(sample.time);
    json.Key("run").String(run);
    json.Key("file").String(file);
    json.Key("collections").Strings(sample.series->collections);
    if (IsKnown(sample.value)) json.Key("value").Number(sample.value);
    if (sample.tensor != nullptr) WriteTensorKeys(*sample.tensor, json);
  });
  return json.Take();
}

}  // namespace trainrules
