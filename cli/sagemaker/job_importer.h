#pragma once

#include "cli/config/yaml.h"
#include "cli/sagemaker/imported_job.h"

namespace trainrules::sagemaker {

// `job` is a CreateTrainingJob request or a DescribeTrainingJob response. Throws LanguageError if
// it is neither.
ImportedJob ImportJob(const Yaml& job, Origins& origins);

}  // namespace trainrules::sagemaker
