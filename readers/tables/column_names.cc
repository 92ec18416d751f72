#include "readers/tables/column_names.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "model/text.h"

namespace trainrules::tables {
namespace {

// The finest and surest first.
constexpr auto kStepNames = std::to_array<std::string_view>({"global step",
                                                             "train global step",
                                                             "trainer global step",
                                                             "global steps",
                                                             "step",
                                                             "train step",
                                                             "training step",
                                                             "current step",
                                                             "current steps",
                                                             "time total timesteps",
                                                             "total timesteps",
                                                             "training iteration",
                                                             "num updates",
                                                             "iteration",
                                                             "iter",
                                                             "iter num",
                                                             "train iter",
                                                             "train iteration",
                                                             "itr",
                                                             "update",
                                                             "timestep",
                                                             "timesteps",
                                                             "epoch",
                                                             "train epoch",
                                                             "current epoch",
                                                             "episode",
                                                             "round",
                                                             "steps",
                                                             "epochs"});

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

template <typename Test>
bool AnyWord(std::string_view name, Test test) {
  const std::string words = Words(name);
  for (size_t start = 0; start < words.size();) {
    const size_t end = std::min(words.find(' ', start), words.size());
    std::string_view word = std::string_view(words).substr(start, end - start);
    while (word.size() > 2 && IsDigit(word.back())) word.remove_suffix(1);  // acc1, lr0, mAP50
    if (test(word)) return true;
    start = end + 1;
  }
  return false;
}

bool IsLossWord(std::string_view word) {
  return (word.ends_with("loss") && !word.ends_with("gloss")) ||
         IsOneOf(word, {"logloss", "mlogloss", "losses", "nll", "xent"});
}

Mode ModeOfWord(std::string_view word) {
  if (IsOneOf(word, {"train", "training", "learn"})) return Mode::kTrain;
  return IsOneOf(word, {"val", "valid", "validation", "eval", "evaluation", "test", "dev"})
             ? Mode::kEval
             : Mode::kNone;
}

Role RoleOf(std::string_view words) {
  if (IsOneOf(words, {"timestamp", "time stamp", "wall time", "walltime", "time", "datetime",
                      "date time", "date", "unix time"})) {
    return Role::kTime;
  }
  if (IsOneOf(words, {"mode", "phase", "split", "stage", "subset"})) return Role::kMode;
  if (IsOneOf(words, {"rank", "global rank", "worker", "worker id"})) return Role::kWorker;
  if (IsOneOf(words, {"run", "run id", "run name", "trial", "trial id", "experiment", "fold"})) {
    return Role::kGroup;
  }
  if (IsOneOf(words, {"name", "metric", "metric name", "key", "tag", "variable"})) {
    return Role::kName;
  }
  if (IsOneOf(words, {"value", "metric value"})) return Role::kValue;
  if (IsOneOf(words, {"train runtime", "train samples per second"})) return Role::kSummary;
  return IsOneOf(words, {"pid", "id", "hostname", "node ip", "experiment id", "experiment tag"})
             ? Role::kIdentifier
             : Role::kMeasure;
}

}  // namespace

std::string Words(std::string_view name) {
  std::string words;
  char before = ' ';
  for (const char c : name) {
    const auto is_part = [](char x) { return IsLetter(x) || IsDigit(x) || (x & 0x80) != 0; };
    if (is_part(c)) {
      if (!words.empty() && (!is_part(before) || (IsLower(before) && IsUpper(c)))) words += ' ';
      words += c;
    }
    before = c;
  }
  return Lowercase(words);
}

Meaning MeaningOf(std::string_view name, std::string_view requested_step) {
  const std::string words = Words(name);
  const Role axis = words.find("epoch") == std::string::npos ? Role::kStep : Role::kEpoch;
  if (!requested_step.empty() && Lowercase(name) == Lowercase(requested_step)) {
    return {axis, Meaning::kRequestedStep};
  }
  const auto* found = std::ranges::find(kStepNames, words);
  if (found == kStepNames.end()) return {RoleOf(words)};
  // Weights & Biases' `_step` may only count calls, so it yields to the user's own `step`.
  return {axis, 2 * static_cast<int>(found - kStepNames.begin()) + (name.starts_with('_') ? 2 : 1)};
}

bool NamesLoss(std::string_view name) { return AnyWord(name, IsLossWord); }

bool NamesTrainingMeasure(std::string_view name) {
  const std::string words = Words(name);
  if (words.find("learning rate") != std::string::npos) return true;
  // "val_mae" is one, but a lone "test" or "valid" is not.
  if (words.find(' ') != std::string::npos &&
      ModeOfWord(words.substr(0, words.find(' '))) != Mode::kNone) {
    return true;
  }
  return AnyWord(name, [](std::string_view word) {
    return IsLossWord(word) ||
           IsOneOf(word,
                   {"acc",        "accuracy", "lr",      "grad", "gnorm", "gradnorm", "ppl",
                    "perplexity", "reward",   "rewards", "rew",  "auc",   "f1",       "mse",
                    "rmse",       "mae",      "bleu",    "wer",  "miou",  "psnr",     "elbo"});
  });
}

Mode ModeNamedIn(std::string_view name) {
  Mode mode = Mode::kNone;
  AnyWord(name, [&mode](std::string_view word) {
    mode = ModeOfWord(word);
    return mode != Mode::kNone;
  });
  return mode;
}

}  // namespace trainrules::tables
