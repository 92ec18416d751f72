#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/provenance.h"
#include "model/series.h"
#include "model/tensor.h"

// The messages that the Python package writes, as docs/python.md describes them. Views point into
// the parsed bytes. All functions throw MalformedRecord or protozero's exceptions.
namespace trainrules::tfevents {

// In both Event and Summary.Value.
inline constexpr uint32_t kHookField = 500;

struct HookHeader {
  static constexpr uint64_t kLatestVersion = 1;

  uint64_t version = 0;
  std::string worker;
  uint64_t rank = 0;
  uint64_t workers = 1;
};

// That of a file which starts with these bytes, if it is the hook's. It does not throw.
std::optional<HookHeader> HookHeaderAt(std::string_view head);

// How the reader's note begins, where the end marker says so.
inline constexpr std::string_view kFailedJobNote = "the job ended with an exception";

struct HookEvent {
  enum class End : uint8_t { kNone, kFinished, kStopped, kFailed };

  static HookEvent Parse(std::string_view bytes);

  double time = kUnknown;
  int64_t step = 0;
  Mode mode = Mode::kNone;
  std::optional<int64_t> mode_step;
  std::optional<HookHeader> header;
  uint64_t lost_saves = 0;
  End end = End::kNone;
  std::vector<std::string_view> values;
};

// It holds one of `number`, `elements` and `outline`.
struct HookValue {
  static HookValue Parse(std::string_view bytes);

  std::vector<std::string> Collections() const;
  // Sets the statistics and the units' shares that were saved with `outline`.
  void StoreIn(Tensor& tensor, const ElementNeeds& needs) const;

  std::string_view name;
  std::optional<double> number;
  std::optional<std::string_view> elements;  // A TensorProto.
  std::optional<std::string_view> outline;   // A TensorProto with no elements.
  std::shared_ptr<const Provenance> origin;
  std::string_view own_fields;
};

}  // namespace trainrules::tfevents
