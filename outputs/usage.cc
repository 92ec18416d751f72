#include "outputs/usage.h"

#include <algorithm>

#include "model/format.h"

namespace trainrules {

std::string UsageAsText(std::span<const Usage> rows, bool in_detail, const Terminal& terminal) {
  if (rows.empty()) return "";
  in_detail = in_detail || std::ranges::all_of(rows, &Usage::is_detail);
  std::vector<std::vector<std::string>> table = {
      {"run", "node", "reading", "of", "GPU", "min", "p50", "p95", "p99", "max", "readings"}};
  const Usage* together = nullptr;  // It comes before its devices.
  for (const Usage& row : rows) {
    const auto key = [](const Usage& one) {
      return std::tie(one.run, one.worker, one.name, one.label);
    };
    const bool is_part = together != nullptr && key(*together) == key(row);
    if (row.device == kAllDevices) together = &row;
    if (!in_detail && (row.is_detail || is_part)) continue;
    table.push_back({row.run == "." ? "" : row.run, row.worker, row.name, row.label, row.device,
                     FormatNumber(row.min), FormatNumber(row.p50), FormatNumber(row.p95),
                     FormatNumber(row.p99), FormatNumber(row.max), std::to_string(row.count)});
  }
  const std::string hint = table.size() > rows.size() ? "" : " (--top 0 adds each core and GPU)";
  return "\n" + terminal.Paint(Ink::kBold, "System usage") + hint + "\n" + Table(table, terminal);
}

void WriteUsage(std::span<const Usage> rows, JsonWriter& json) {
  json.Array(rows, [&](const Usage& row) {
    const auto keys = [&] {
      json.Key("run").String(row.run);
      json.Key("worker").StringOrNull(row.worker);
      json.Key("name").String(row.name);
      json.Key("label").StringOrNull(row.label);
      json.Key("device").StringOrNull(row.device);
      json.Key("count").Count(row.count);
      json.Key("mean").Number(row.mean);
      json.Key("min").Number(row.min);
      json.Key("p50").Number(row.p50);
      json.Key("p95").Number(row.p95);
      json.Key("p99").Number(row.p99);
      json.Key("max").Number(row.max);
    };
    json.Object(keys, JsonWriter::Layout::kOneLine);
  });
}

}  // namespace trainrules
