#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/alert.h"
#include "model/problem.h"

namespace trainrules {

// A file or folder that was read.
struct Source {
  std::string path;
  std::string format;
  std::string run;
};

struct SkippedFile {
  std::string path;
  std::string reason;
};

struct RuleOutcome {
  enum class Status : uint8_t { kFired, kPassed, kNoData };

  std::string name;
  Status status = Status::kNoData;
  bool required = false;
  std::string why;
  std::string needs;  // What to log so that the rule can run.
  uint64_t series = 0;
  uint64_t evaluations = 0;
  bool applies = true;  // False for a kind of run that the rule says it is not meant for.
};

enum class Verdict : uint8_t { kPassed, kFailed, kNotJudged };

struct RunOutcome {
  std::string name;
  uint64_t series = 0;
  uint64_t samples = 0;
  int64_t last_step = kNoStep;
  bool judged = false;  // Some rule had enough data.
  Verdict verdict = Verdict::kNotJudged;
};

// One figure of one series, held against the baseline by a rule.
struct Comparison {
  std::string run;
  std::string rule;
  Series series;
  std::string figure;  // "mean", "median", "peak" or "pace".
  int64_t first_step = kNoStep;
  int64_t last_step = kNoStep;
  double value = kUnknown;
  double baseline = kUnknown;
  double change = kUnknown;  // As a share of the baseline, as are the ends of its interval.
  double low = kUnknown;
  double high = kUnknown;
  bool offends = false;  // The rule fired on the series.
};

// Everything that judging the data came to.
struct Report {
  std::vector<Source> sources;
  std::vector<RunOutcome> runs;
  std::vector<Alert> alerts;
  std::vector<RuleOutcome> rules;
  std::vector<Problem> problems;
  std::vector<std::string> not_judged;  // Why the data cannot pass, alerts aside.
  Verdict verdict = Verdict::kNotJudged;
  std::optional<Severity> fail_on = Severity::kWarning;  // See Alert::Fails.
  uint64_t baseline_runs = 0;
  std::vector<Comparison> comparisons;
};

struct SeriesSummary {
  std::string run;
  Series series;
  uint64_t points = 0;
  uint64_t restarts = 0;
  int64_t first_step = kNoStep;
  int64_t last_step = kNoStep;
  DType dtype = DType::kNone;
  std::optional<std::vector<int64_t>> shape;
};

// How often a debugger saw one type of operation run on one device.
struct ExecutedOps {
  std::string run;
  std::string device;  // Empty for operations without a result, whose device is not recorded.
  std::string op_type;
  uint64_t count = 0;
};

// What a set of paths holds.
struct Inventory {
  std::vector<Source> sources;
  std::vector<RunOutcome> runs;
  std::vector<SeriesSummary> series;
  std::vector<SkippedFile> skipped;
  std::vector<Problem> problems;
  std::vector<ExecutedOps> executed_ops;
};

}  // namespace trainrules
