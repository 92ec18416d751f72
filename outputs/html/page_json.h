#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "model/baseline.h"
#include "model/profile_report.h"
#include "outputs/html/run_charts.h"
#include "outputs/json_writer.h"

// The data in the page, which only the page's own script reads: see page/types.js.
namespace trainrules {

inline constexpr size_t kMostOffendersDrawn = 6;

// To six digits, which is more than a chart shows.
void WriteRounded(double value, JsonWriter& json);

// `key` with the first `most` of the rows as objects, and `key`_count with how many there are.
template <typename Row, typename WriteKeys>
void WriteFirst(std::string_view key, const std::vector<Row>& rows, size_t most, JsonWriter& json,
                const WriteKeys& write_keys) {
  json.Key(std::string(key) + "_count").Count(rows.size());
  json.Key(key).Array(std::span(rows).first(std::min(most, rows.size())),
                      [&](const Row& row) { json.Object([&] { write_keys(row); }); });
}

// The keys "lines" and "lines_left_out", in about `bytes` at most. `baseline` may be null.
void WriteLines(const RunCharts& charts, std::span<const Alert* const> alerts,
                const Baseline* baseline, size_t bytes, JsonWriter& json);
// The keys "importances", "hyperparameters" and "confusion".
void WriteModelKeys(const RunCharts& charts, JsonWriter& json);
// The keys "profile" and "usage". `other` is what to compare with, or null.
void WriteTimeKeys(const RunCharts& charts, const ProfileReport* other, size_t bytes,
                   JsonWriter& json);

}  // namespace trainrules
