#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/profile.h"

namespace trainrules::tf_profile {

// What TensorFlow 2.4 and earlier worked out of a capture, and saved beside its events.
class Summaries {
 public:
  enum class File : uint8_t { kInputPipeline, kOverviewPage, kOperations, kKernels };

  // A top-level field of a file. Throws protozero::exception.
  void Add(File file, uint32_t field, std::string_view bytes);
  // Gives the profile the parts that the events did not.
  void Complete(Profile& profile) const;

 private:
  struct InputAnalysis {
    void Add(uint32_t field, std::string_view bytes);

    std::vector<StepProfile> steps;
    std::vector<Cost> operations;
    bool has_device = false;
  };

  void AddOperations(std::string_view table);
  std::vector<StepProfile> Steps() const;

  InputAnalysis input_;
  InputAnalysis input_in_overview_;
  CostTables costs_;
  std::vector<std::string> remarks_;
};

}  // namespace trainrules::tf_profile
