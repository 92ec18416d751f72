#include "outputs/value_table.h"

#include <fmt/core.h>

#include "model/format.h"
#include "outputs/json.h"
#include "outputs/terminal.h"

namespace trainrules {
namespace {

std::string CsvCell(std::string_view text) {
  // A spreadsheet would run a cell that starts like a formula.
  const bool like_formula = text.find_first_of("=+-@\t\r") == 0;
  if (!like_formula && text.find_first_of(",;\"\n\r") == std::string_view::npos) {
    return std::string(text);
  }
  std::string cell = like_formula ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + "\"";
}

}  // namespace

std::string ValueTable::Header() const {
  if (format_ == Format::kCsv) return "run,name,worker,device,mode,label,step,time,value\n";
  return format_ == Format::kTable ? fmt::format("{:>14}  {:>13}  series\n", "step", "value") : "";
}

std::string ValueTable::Row(std::string_view run, const Sample& sample, double value) const {
  const Series& series = *sample.series;
  if (format_ == Format::kJsonLines) {
    JsonWriter json(JsonWriter::Layout::kOneLine);
    json.Object([&] {
      json.Key("run").String(run);
      WriteSeriesKeys(series, json);
      json.Key("step").Step(sample.step);
      json.Key("time").Number(sample.time);
      is_condition_ ? json.Key("value").Boolean(value != 0) : json.Key("value").Number(value);
    });
    return json.Take();
  }

  const std::string step = sample.step == kNoStep ? "" : std::to_string(sample.step);
  const std::string time = IsKnown(sample.time) ? FormatExact(sample.time) : "";
  std::string text = format_ == Format::kTable && IsFinite(value) ? fmt::format("{:.7g}", value)
                                                                  : FormatExact(value);
  if (is_condition_) text = value != 0 ? "true" : "false";
  if (format_ == Format::kCsv) {
    return fmt::format("{},{},{},{},{},{},{},{},{}\n", CsvCell(run), CsvCell(series.name),
                       CsvCell(series.worker), CsvCell(series.device), NameOf(series.mode),
                       CsvCell(series.label), step, time, text);
  }
  const std::string prefix = run == "." ? "" : std::string(run) + ": ";
  return fmt::format("{:>14}  {:>13}  {}\n", step.empty() ? time : step, text,
                     Printable(prefix + DisplayName(series)));
}

}  // namespace trainrules
