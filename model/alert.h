#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/sample.h"

namespace trainrules {

enum class Severity : uint8_t { kInfo, kWarning, kCritical };

std::span<const std::string_view> SeverityNames();
std::string_view NameOf(Severity severity);

struct Point {
  int64_t step = kNoStep;
  double time = kUnknown;
  double value = kUnknown;
};

// The value of another series of the run at the moment of an alert.
struct Reading {
  std::string role;  // "loss", "learning_rate" or "grad_norm".
  std::string name;
  Point point;
};

struct Checkpoint {
  std::string path;  // Relative to the source.
  int64_t step = kNoStep;
};

// The level of what an alert shows beyond which its condition held, at the point that fired.
struct Threshold {
  double value = 0;
  bool is_upper = false;     // The condition holds above it.
  bool is_of_level = false;  // It bounds a running mean or the like, and single points may pass it.
};

struct AlertContext {
  int64_t last_good_step = kNoStep;
  std::string shown;           // The expression that `history` follows.
  std::vector<Point> history;  // Oldest first; the last is where the alert fired.
  std::vector<Reading> readings;
  std::optional<Checkpoint> checkpoint;      // The newest from before the trouble began.
  std::shared_ptr<const Provenance> origin;  // Of the tensor at which it fired, or null.
  std::optional<Threshold> threshold;
};

// Leave for some alerts to fail nothing and be sent nowhere, for a while.
struct Waiver {
  std::string rule;
  std::vector<std::string> series;  // Globs, which each offender must fit. Empty for any.
  std::vector<std::string> runs;    // The same for the run.
  std::string reason;
  std::string expires;  // The last day on which it holds, in UTC: "2027-01-31".
};

// One episode of one rule in one run, however many series take part.
struct Alert {
  std::string id;
  std::string rule;
  std::string run;
  Severity severity = Severity::kWarning;
  int64_t step = kNoStep;
  int64_t since_step = kNoStep;
  double time = kUnknown;
  double since_time = kUnknown;
  std::optional<Point> resolved;
  bool ended_by_restart = false;
  std::vector<Series> series;  // The first offender first.
  std::string message;
  std::string advice;
  AlertContext context;
  std::string caused_by;  // Another alert's id, or empty.
  std::optional<Waiver> waiver;
  std::vector<std::string> also_in;  // Other runs of the same job, whose copies this stands for.

  // `fail_on` is the least severity that fails a run, if any does.
  bool Fails(std::optional<Severity> fail_on) const {
    return fail_on && severity >= *fail_on && !waiver;
  }
};

// The same for the same episode on any machine and in any release.
std::string AlertId(std::string_view run, std::string_view rule, uint64_t restart,
                    uint64_t episode);

}  // namespace trainrules
