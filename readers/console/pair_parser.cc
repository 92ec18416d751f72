#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "model/text.h"
#include "model/unknown.h"
#include "readers/console/fields.h"
#include "readers/console/line_parser.h"
#include "readers/console/prefix.h"

namespace trainrules::console {
namespace {

// Printed where there is no value yet.
bool IsPlaceholder(const Number& number, Role role) {
  if (IsFinite(number.value)) return number.value == -100 && number.unit == "%";
  return !number.unit.empty() || role == Role::kRecord;
}

// A setting is round, such as 0.01. What was computed has more digits.
bool LooksComputed(const Number& number, Role role) {
  return std::isnan(number.value) ||
         (!number.is_integer && number.SignificantDigits() >= (role == Role::kLoss ? 3 : 4));
}

// How much a line's pairs look like training.
struct Evidence {
  Role strongest = Role::kOther;
  bool computed = false;  // A loss or a measure looks so.
  bool computed_loss = false;
  bool known_loss = false;  // An earlier line of metrics had this loss.
  bool plain_loss = false;  // "loss: 0.5", and not "loss = 0.5".
  bool garbled_known_loss = false;
  int numbers = 0;
};

class PairParser : public LineParser {
 public:
  explicit PairParser(std::string_view step_key)
      : vocabulary_(step_key), step_is_chosen_(!step_key.empty()) {}

  const ParsedLine* Parse(std::string_view line) override {
    line = WithoutEscapes(line, plain_);
    Prefix prefix = TakePrefix(line);
    SplitFields(line, fields_);
    parsed_.text = line;
    parsed_.worker = std::move(prefix.worker);
    const Evidence evidence = Collect();
    parsed_.fault_is_damage = false;
    if (fields_.list.size() == Fields::kMost) return Overlong(evidence);
    ApplyNumberPrefix(prefix.number, evidence);
    ApplyBoostingRound(line);
    if (parsed_.fault.empty() && IsHeading(evidence)) return &parsed_;
    if (!HoldsMetrics(evidence, /*indented=*/line.starts_with("  ") || line.starts_with('\t'))) {
      parsed_.readings.clear();
      return evidence.garbled_known_loss && !fields_.has_code ? &parsed_ : nullptr;
    }
    has_started_ = true;
    for (const Reading& reading : parsed_.readings) {
      if (IsLoss(reading.role) && losses_.size() < kMostLosses && !losses_.contains(reading.name)) {
        losses_.emplace(reading.name);
      }
    }
    return &parsed_;
  }

 private:
  static constexpr size_t kMostLosses = 1000;

  // Printed text or data of that size is no loss, unless it starts like metrics.
  const ParsedLine* Overlong(const Evidence& evidence) {
    parsed_.fault = "it has over 50,000 keys and phrases, and was skipped";
    parsed_.fault_is_damage = HoldsMetrics(evidence, /*indented=*/false);
    parsed_.step.reset();
    parsed_.epoch.reset();
    parsed_.readings.clear();
    return &parsed_;
  }

  Evidence Collect() {
    parsed_.step.reset();
    parsed_.epoch.reset();
    parsed_.readings.clear();
    parsed_.has_bar = fields_.has_bar;
    parsed_.phase = Phase::kNone;
    parsed_.fault.clear();
    phase_ = Phase::kNone;
    named_phase_ = Phase::kNone;
    opening_phase_ = Phase::kNone;
    Evidence evidence;
    for (const Field& field : fields_.list) {
      const Meaning meaning = field.key.empty() ? Meaning{} : vocabulary_.MeaningOf(field.key);
      const bool is_axis = meaning.role >= Role::kEpoch;
      if (meaning.phase != Phase::kNone && IsPhaseMark(field, meaning)) phase_ = meaning.phase;
      if (!field.garbled.empty() && IsSign(meaning.role)) {
        parsed_.fault = fmt::format("'{}' for {} is not a number", field.garbled, field.key);
        evidence.garbled_known_loss |= losses_.contains(field.key);
      }
      if (!field.number) continue;
      ++evidence.numbers;
      if (is_axis || field.key.empty() || meaning.role == Role::kPhase) {
        AddAxis(field, meaning.role, evidence);
      } else if (meaning.role == Role::kRank && field.number->is_integer &&
                 evidence.strongest == Role::kOther) {
        if (parsed_.worker.empty()) parsed_.worker = RankName(field.number->text);
      } else if (!field.total && !field.bracketed) {
        AddReading(field, meaning, evidence);
      }
    }
    return evidence;
  }

  // "Test set:" and "validation loss at" say what the numbers after them are of. Paths do not.
  static bool IsPhaseMark(const Field& field, Meaning meaning) {
    return (!field.number || meaning.role >= Role::kEpoch || meaning.role == Role::kPhase) &&
           field.key.find_first_of("_/.-") == std::string_view::npos;
  }

  void AddAxis(const Field& field, Role role, const Evidence& evidence) {
    if (role == Role::kEpoch || (role == Role::kPhase && !field.total)) {
      const bool fits = role == Role::kEpoch || field.number->is_integer;
      if (fits && !parsed_.epoch && IsFinite(field.number->value)) parsed_.epoch = field.number;
      return;
    }
    if (role == Role::kPhase) role = Role::kOther;
    const double value = field.number->value;
    const std::optional<int64_t> step =
        AsStep(role == Role::kChosenStep ? std::floor(value) : value);
    if (!step || !field.number->unit.empty() || (step_is_chosen_ && role == Role::kOther)) return;
    // Of "[3/25][50/782]", the inner counter is the finer one.
    const bool is_inner = role == Role::kOther && evidence.strongest == Role::kOther;
    if (!parsed_.step || role > parsed_.step->role || (role == parsed_.step->role && is_inner)) {
      parsed_.step = {*step, field.total, role, field.number->text};
    }
  }

  void AddReading(const Field& field, Meaning meaning, Evidence& evidence) {
    const Number& number = *field.number;
    if (IsPlaceholder(number, meaning.role)) return;
    // In a sentence, "nan" and "inf" are words.
    if (!IsFinite(number.value) && field.link == Link::kSpace && !EndsInSign(field.key)) return;
    Reading reading{field.key, number, meaning.role,
                    meaning.phase == Phase::kNone ? phase_ : Phase::kNone, meaning.phase};
    if (meaning.phase != Phase::kNone) {
      named_phase_ = meaning.phase;
    } else if (named_phase_ > Phase::kTrain && Repeats(reading)) {
      reading.phase = named_phase_;  // "train loss 1, acc 2, val loss 3, acc 4"
    }
    if (parsed_.readings.empty() || (IsSign(meaning.role) && evidence.strongest == Role::kOther)) {
      parsed_.phase = phase_;
    }
    // "val Loss: 0.2 Acc: 0.9" is all of the validation.
    if (parsed_.readings.empty() && meaning.phase > Phase::kTrain &&
        field.key.find(' ') != std::string_view::npos) {
      opening_phase_ = meaning.phase;
    } else if (meaning.phase != Phase::kNone) {
      opening_phase_ = Phase::kNone;
    } else if (reading.phase == Phase::kNone) {
      reading.phase = opening_phase_;
    }
    parsed_.readings.push_back(reading);
    if (!IsSign(meaning.role)) return;
    evidence.strongest = std::max(evidence.strongest, meaning.role);
    const bool computed =
        meaning.role != Role::kLearningRate && LooksComputed(number, meaning.role);
    evidence.computed |= computed;
    if (!IsLoss(meaning.role)) return;
    evidence.computed_loss |= computed;
    if (field.link == Link::kAssignment && number.value == 0) return;
    evidence.known_loss |= losses_.contains(field.key);
    evidence.plain_loss |= meaning.role == Role::kLoss && field.link != Link::kAssignment &&
                           !number.is_integer && IsFinite(number.value) && number.value != 0;
  }

  bool EndsInSign(std::string_view key) {
    return IsSign(vocabulary_.MeaningOf(key.substr(key.rfind(' ') + 1)).role) ||
           vocabulary_.MeaningOf(key).role == Role::kLearningRate;
  }

  bool Repeats(const Reading& reading) const {
    constexpr size_t kMostCompared = 64;
    return parsed_.readings.size() <= kMostCompared &&
           std::ranges::any_of(parsed_.readings, [&](const Reading& earlier) {
             return earlier.name == reading.name && earlier.phase == reading.phase;
           });
  }

  // srun labels every line, so labels on other text show that the number is a rank.
  void ApplyNumberPrefix(std::string_view digits, const Evidence& evidence) {
    constexpr int kLabelsAsProof = 3;
    if (digits.empty()) return;
    const std::string_view text = digits;
    const std::optional<Number> number = TakeNumber(digits);
    const std::optional<int64_t> value = number ? AsStep(number->value) : std::nullopt;
    if (!value) return;
    if (evidence.strongest == Role::kOther && *value == 0 && labels_ < kLabelsAsProof) ++labels_;
    if (labels_ == kLabelsAsProof || parsed_.step || parsed_.epoch || step_is_chosen_) {
      // A rank after it is local to its node.
      parsed_.worker = parsed_.worker.empty() ? RankName(text)
                                              : "task_" + std::string(text) + "/" + parsed_.worker;
    } else if (evidence.strongest != Role::kOther) {
      parsed_.step = {*value, std::nullopt, Role::kStep, text};
    }
  }

  // XGBoost and LightGBM start a line with "[12]" and a tab.
  void ApplyBoostingRound(std::string_view line) {
    if (parsed_.step || step_is_chosen_ || !line.starts_with('[')) return;
    line.remove_prefix(1);
    const std::optional<Number> round = TakeNumber(line);
    const std::optional<int64_t> step = round ? AsStep(round->value) : std::nullopt;
    if (step && line.starts_with("]\t"))
      parsed_.step = {*step, std::nullopt, Role::kStep, round->text};
  }

  // "Epoch 2/10" or "Step 100" alone, for the lines below it. A config has "epoch: 10".
  bool IsHeading(const Evidence& evidence) const {
    if (evidence.numbers != 1 || fields_.has_bar) return false;
    if (!parsed_.epoch && !(parsed_.step && parsed_.step->role >= Role::kStep)) return false;
    const auto has_number = [](const Field& field) { return field.number.has_value(); };
    const Field& field = *std::ranges::find_if(fields_.list, has_number);
    const bool ends_line = &field == &fields_.list.back();
    const bool is_bare = field.key.find(' ') == std::string_view::npos;
    return ends_line && phase_ <= Phase::kTrain &&
           (field.total || (field.link == Link::kSpace && is_bare && fields_.list.size() == 1) ||
            (parsed_.step && parsed_.step->role == Role::kChosenStep));
  }

  bool HoldsMetrics(const Evidence& evidence, bool indented) const {
    if (parsed_.readings.empty()) return false;
    const bool has_axis = parsed_.step || parsed_.epoch;
    if (fields_.settings > 0 && fields_.settings * 2 >= evidence.numbers) return false;
    if (parsed_.step && parsed_.step->role == Role::kChosenStep && !fields_.has_code) return true;
    if (fields_.has_code) return has_axis && evidence.computed && fields_.settings == 0;
    if (fields_.settings > 0) {
      return (evidence.computed_loss || evidence.known_loss) && (has_axis || fields_.settings == 1);
    }
    if (has_axis) {
      // "epoch: 90, lr: 0.1" at the top is a setting.
      const bool has_named_step = parsed_.step && parsed_.step->role >= Role::kStep;
      return evidence.strongest > Role::kLearningRate ||
             (evidence.strongest == Role::kLearningRate && (has_started_ || has_named_step));
    }
    return evidence.computed_loss || evidence.known_loss || (evidence.plain_loss && !indented) ||
           (has_started_ && evidence.computed);
  }

  Vocabulary vocabulary_;
  bool step_is_chosen_;
  std::string plain_;
  Fields fields_;
  ParsedLine parsed_;
  Phase phase_ = Phase::kNone;          // Of the last word such as "Test:".
  Phase named_phase_ = Phase::kNone;    // Of the last key such as "val loss".
  Phase opening_phase_ = Phase::kNone;  // Of such a key, if it is the first.
  std::set<std::string, std::less<>> losses_;
  bool has_started_ = false;
  int labels_ = 0;
};

}  // namespace

std::unique_ptr<LineParser> MakePairParser(std::string_view step_key) {
  return std::make_unique<PairParser>(step_key);
}

}  // namespace trainrules::console
