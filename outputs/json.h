#pragma once

#include <string>
#include <string_view>

#include "model/report.h"
#include "outputs/json_writer.h"

// The JSON that programs rely on. Keys may be added, but never removed or changed.
namespace trainrules {

void WriteAlert(const Alert& alert, JsonWriter& json);
// Each with its key.
void WriteSources(const std::vector<Source>& sources, JsonWriter& json);
void WriteProblems(const std::vector<Problem>& problems, JsonWriter& json);
// The keys that say which series something is about.
void WriteSeriesKeys(const Series& series, JsonWriter& json);

std::string ReportAsJson(const Report& report, std::string_view version);
std::string InventoryAsJson(const Inventory& inventory, std::string_view version);
std::string SampleAsJsonLine(const Sample& sample, std::string_view run, std::string_view file);

}  // namespace trainrules
