#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Builds the bytes of event files and smdebug trials.
namespace trainrules::testing {

enum class Footer : bool { kChecksum, kSmdebugConstant };

std::string Record(std::string_view payload, Footer footer = Footer::kChecksum);

// Each returns one framed record. The time is 1,700,000,000 s plus the step unless it is given.
std::string VersionRecord();
std::string ScalarRecord(const std::string& tag, int64_t step, double value, double time = 0);
std::string HistogramRecord(const std::string& tag, int64_t step, std::span<const float> values);
std::string TensorRecord(const std::string& tag, int64_t step, std::span<const float> values);
// `mode` is smdebug's code: 1 train, 2 eval.
std::string SmdebugRecord(const std::string& tag, int64_t step, std::span<const float> values,
                          int mode = 1);

// A whole file with one scalar at steps 0, 1, 2 and so on.
std::string ScalarFile(const std::string& tag, const std::vector<double>& values);

// Within a trial.
std::string SmdebugEventPath(int64_t step, std::string_view worker = "worker_0");
std::string SmdebugIndexPath(int64_t step, std::string_view worker = "worker_0");
// An index for an event file of this size.
std::string SmdebugIndex(int64_t step, size_t event_bytes);
inline constexpr std::string_view kSmdebugCollectionsPath =
    "collections/000000000/worker_0_collections.json";
// With PyTorch's patterns for weights, gradients and losses.
std::string SmdebugCollections();

}  // namespace trainrules::testing
