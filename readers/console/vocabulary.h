#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace trainrules::console {

// The part that a key plays in telling a line of metrics from other text. What a series means to
// rules is for rules/names.yaml to say.
enum class Role : uint8_t {
  kOther,
  kPhase,  // Only "Train" or "Test".
  kRank,
  kRecord,  // "best loss", which starts as infinity.
  // Signs of training, from the weakest.
  kLearningRate,
  kMeasure,  // A gradient norm, a score or a reward.
  kLossPart,
  kLoss,
  // Axes, from the least trusted.
  kEpoch,
  kBatch,
  kStep,
  kGlobalStep,
  kChosenStep,
};

constexpr bool IsLoss(Role role) { return role == Role::kLoss || role == Role::kLossPart; }
constexpr bool IsSign(Role role) { return role >= Role::kLearningRate && role <= Role::kLoss; }

enum class Phase : uint8_t { kNone, kTrain, kValidation, kTest };

struct Meaning {
  Role role = Role::kOther;
  Phase phase = Phase::kNone;
};

class Vocabulary {
 public:
  // `step_key` is the one that the config names, or empty.
  explicit Vocabulary(std::string_view step_key);

  Meaning MeaningOf(std::string_view key);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::string step_key_;
  std::unordered_map<std::string, Meaning, Hash, std::equal_to<>> known_;
};

}  // namespace trainrules::console
