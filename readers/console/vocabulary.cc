#include "readers/console/vocabulary.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include "model/text.h"

namespace trainrules::console {
namespace {

using Words = std::vector<std::string>;
using List = std::initializer_list<std::string_view>;

bool IsAmong(std::string_view word, List list) {
  return std::ranges::find(list, word) != list.end();
}

bool HasAny(const Words& words, List list) {
  return std::ranges::any_of(words, [&](const std::string& word) { return IsAmong(word, list); });
}

// "ValLoss", "val_loss" and "Val loss" are the same words. Digits are left out.
Words WordsOf(std::string_view key) {
  Words words;
  for (size_t i = 0; i < key.size(); ++i) {
    if (!IsLetter(key[i])) continue;
    if (i == 0 || !IsLetter(key[i - 1]) || (IsUpper(key[i]) && IsLower(key[i - 1]))) {
      words.emplace_back();
    }
    words.back() += static_cast<char>(key[i] | 0x20);
  }
  return words;
}

Phase PhaseOf(std::string_view word) {
  if (IsAmong(word, {"train", "training"})) return Phase::kTrain;
  if (IsAmong(word, {"test", "testing"})) return Phase::kTest;
  if (IsAmong(word, {"val", "valid", "validate", "validation", "validating", "eval", "evaluate",
                     "evaluation", "evaluating"})) {
    return Phase::kValidation;
  }
  return Phase::kNone;
}

Role AxisOf(std::string_view key, const Words& words) {
  const std::string& last = words.back();
  const std::string_view before = words.size() > 1 ? words[words.size() - 2] : std::string_view();
  if ((before == "global" && IsAmong(last, {"step", "steps", "iter", "iteration"})) ||
      (before == "num" && last == "updates")) {
    return Role::kGlobalStep;
  }
  // "Finished epoch 3" counts. "warmup_step" and "time per step" do not.
  const bool is_sentence = key.find(' ') != std::string_view::npos;
  if (!before.empty() && !IsAmong(before, {"current", "cur"}) &&
      (!is_sentence || key.find_first_of("_/", key.rfind(' ')) != std::string_view::npos ||
       HasAny(words, {"per", "micro", "warmup", "time", "every", "each", "max", "last", "best",
                      "loss", "total", "accumulation", "skipped"}))) {
    return Role::kOther;
  }
  if (IsAmong(last, {"epoch", "ep"})) return Role::kEpoch;
  if (IsAmong(last, {"step", "iter", "iteration", "itr", "update"})) return Role::kStep;
  if (words.size() > 1) return Role::kOther;
  if (last == "episode") return Role::kEpoch;
  return IsAmong(last, {"batch", "steps", "iters", "it", "s"}) ? Role::kBatch : Role::kOther;
}

Role LossOf(const Words& words) {
  const auto is_loss = [](const std::string& word) {
    return word.ends_with("loss") || IsAmong(word, {"trl", "tel", "nll"});
  };
  if (std::ranges::none_of(words, is_loss) ||
      HasAny(words, {"scale",  "scaler", "scaling",     "weight",  "weights", "coef",
                     "coeff",  "lambda", "coefficient", "factor",  "every",   "interval",
                     "window", "time",   "count",       "alpha",   "beta",    "gamma",
                     "ratio",  "type",   "steps",       "patience"})) {
    return Role::kOther;
  }
  const bool is_whole = std::ranges::all_of(words, [](const std::string& word) {
    return IsAmong(word, {"loss", "trl", "tel", "total", "avg", "average", "mean", "running", "lm",
                          "batch", "step", "epoch", "current"});
  });
  return is_whole ? Role::kLoss : Role::kLossPart;
}

Role RoleOf(std::string_view key, const Words& words) {
  if (const Role axis = AxisOf(key, words); axis != Role::kOther) return axis;
  const std::string& last = words.back();
  if (last == "rank" && (words.size() == 1 || IsAmong(words[0], {"global", "local"}))) {
    return Role::kRank;
  }
  if (HasAny(words, {"best", "lowest", "min", "minimum", "prev", "previous", "old", "target",
                     "threshold", "clip", "initial"})) {
    return Role::kRecord;
  }
  // Advice such as "if loss: nan, lower the rate" reports nothing.
  if (HasAny(words, {"if", "when", "whether", "unless", "avoid", "prevent", "cause", "causes"})) {
    return Role::kRecord;
  }
  if (const Role loss = LossOf(words); loss != Role::kOther) return loss;
  if (last == "lr" || (last == "rate" && HasAny(words, {"learning"}))) return Role::kLearningRate;
  const bool is_norm = last == "norm" && (words.size() == 1 || words[0].starts_with("grad"));
  if (is_norm || IsAmong(last, {"gnorm", "gradnorm", "acc", "accuracy", "ppl", "perplexity",
                                "reward", "mse", "rmse", "mae", "bpb", "bpc"})) {
    return Role::kMeasure;
  }
  return Role::kOther;
}

Meaning Interpret(std::string_view key) {
  Meaning meaning;
  Words words = WordsOf(key);
  // "end of training for test data" is about the test.
  for (const std::string& word : words) meaning.phase = std::max(meaning.phase, PhaseOf(word));
  std::erase_if(words, [](const std::string& word) { return PhaseOf(word) != Phase::kNone; });
  if (words.empty() && meaning.phase != Phase::kNone) meaning.role = Role::kPhase;
  if (!words.empty()) meaning.role = RoleOf(key, words);
  return meaning;
}

}  // namespace

Vocabulary::Vocabulary(std::string_view step_key) : step_key_(Lowercase(step_key)) {}

Meaning Vocabulary::MeaningOf(std::string_view key) {
  constexpr size_t kMostKnown = 10'000;  // Free text has no end of phrases.
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  Meaning meaning = Interpret(key);
  if (!step_key_.empty()) {
    const std::string lower = Lowercase(key);
    if (lower == step_key_ || lower.ends_with(" " + step_key_)) {
      meaning.role = Role::kChosenStep;
    } else if (meaning.role >= Role::kEpoch) {
      meaning.role = Role::kOther;
    }
  }
  if (known_.size() == kMostKnown) known_.clear();
  known_.emplace(key, meaning);
  return meaning;
}

}  // namespace trainrules::console
