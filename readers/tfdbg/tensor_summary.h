#pragma once

#include <string>
#include <string_view>

#include "model/sample.h"
#include "readers/tfevents/large_record.h"

namespace trainrules::tfdbg {

// Why a dump made in this tensor_debug_mode cannot show NaN or infinity, or "" if it can.
std::string WhyCannotTell(uint64_t mode);

// Sets what a TensorProto made in this mode tells of an output of `sample`'s series. Throws
// MalformedRecord or protozero's exceptions.
void ReadSummary(uint64_t mode, std::string_view proto, tfevents::LargeRecord* large,
                 Sample& sample, Tensor& tensor);

}  // namespace trainrules::tfdbg
