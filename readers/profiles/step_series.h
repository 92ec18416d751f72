#pragma once

#include <string>
#include <string_view>

#include "model/profile.h"
#include "readers/reader.h"

namespace trainrules::profiles {

// Adds one worker's samples of the collection `profile` to a batch. Unknown values are left out.
class StepSeries {
 public:
  StepSeries(const std::string& worker, SeriesTable& series, Batch& batch)
      : worker_(worker), series_(series), batch_(batch) {}

  // Its culprits and figures, unless it was cut short.
  void AddFigures(const StepProfile& step);
  // The seconds that each operation and kernel takes in a step, or in a capture that has no steps.
  void AddCosts(const Profile& profile);
  // `step` gives the sample's step, time, device and mode.
  void Add(std::string_view name, const StepProfile& step, double value,
           const std::string& label = "");
  void AddSeconds(std::string_view name, const StepProfile& step, double microseconds);

 private:
  void AddCosts(const Profile& profile, CostTable table, const std::string& name);

  const std::string& worker_;
  SeriesTable& series_;
  Batch& batch_;
};

}  // namespace trainrules::profiles
