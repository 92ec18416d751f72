#pragma once

#include <string>
#include <string_view>

#include "model/baseline.h"
#include "model/profile_report.h"
#include "model/report.h"
#include "outputs/html/chart_shelf.h"

namespace trainrules {

struct PageContent {
  enum class Purpose : uint8_t { kRun, kProfile, kLive };

  Purpose purpose;
  std::string title;
  std::string_view version;
  const Report& report;
  const ChartShelf& charts;
  const Baseline* baseline = nullptr;
  const ProfileReport* other_profile = nullptr;  // What to compare profiles with.
};

// One page that needs no other file. Only a live one makes requests, for newer copies of itself.
std::string ReportAsHtml(const PageContent& content);

}  // namespace trainrules
