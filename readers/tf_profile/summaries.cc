#include "readers/tf_profile/summaries.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "readers/profiles/culprits.h"
#include "readers/profiles/host_time.h"
#include "readers/tf_profile/fields.h"

namespace trainrules::tf_profile {
namespace {

// The numbers of the fields that are read.
enum : uint32_t { kOverviewInput = 2, kOverviewAdvice = 4, kBottleneck = 1, kStatement = 2 };
enum : uint32_t { kInputStep = 4, kInputOperation = 6, kInputHardware = 9 };
enum : uint32_t { kInputOperationName = 1, kInputOperationSelfTime = 5 };
enum : uint32_t { kAnyType = 1, kAnyValue = 2 };
enum : uint32_t { kStepNumber = 1, kStepTime = 2, kToHost = 5, kCompute = 6, kToPeer = 7 };
enum : uint32_t { kInputWait = 11, kToDevice = 12, kCollectives = 13 };
enum : uint32_t { kTableWithoutIdle = 5, kTableRecord = 1 };
enum : uint32_t { kWhere = 2, kType = 3, kNode = 4, kCount = 5, kTotal = 6, kSelf = 8, kRate = 14 };
enum : uint32_t { kKernelReport = 1, kKernelName = 1, kKernelNanos = 7, kKernelCount = 13 };

// A negative or non-finite time makes the whole message suspect.
double Amount(std::string_view message, uint32_t field) {
  const double amount = FieldOf(message, field).real;
  if (!IsFinite(amount) || amount < 0) throw protozero::invalid_length_exception();
  return amount;
}

// TensorFlow gives each moment of the step to one kind of activity, so the parts add up.
StepProfile ParseStep(std::string_view details) {
  const auto micros = [&](uint32_t field) { return 1000 * Amount(details, field); };
  StepProfile step{.step = FieldOf(details, kStepNumber).integer, .duration_us = micros(kStepTime)};
  Figures& figures = step.figures;
  figures[Figure::kTime] = step.duration_us;
  figures[Figure::kInputWait] = micros(kInputWait);
  figures[Figure::kCompute] = micros(kCompute);
  figures[Figure::kExposedCommunication] = micros(kCollectives);
  figures[Figure::kCopyToDevice] = micros(kToDevice);
  figures[Figure::kCopy] = micros(kToDevice) + micros(kToHost) + micros(kToPeer);
  figures[Figure::kBusy] = micros(kCompute) + micros(kCollectives) + figures[Figure::kCopy];
  return step;
}

}  // namespace

void Summaries::InputAnalysis::Add(uint32_t field, std::string_view bytes) {
  if (field == kInputHardware) has_device = bytes != "CPU_ONLY";
  if (field == kInputOperation) {
    operations.push_back({.name = std::string(FieldOf(bytes, kInputOperationName).bytes),
                          .self_us = 1000 * Amount(bytes, kInputOperationSelfTime)});
  }
  if (field == kInputStep && FieldOf(bytes, kAnyType).bytes.ends_with(".PerGenericStepDetails")) {
    steps.push_back(ParseStep(FieldOf(bytes, kAnyValue).bytes));
  }
}

void Summaries::Add(File file, uint32_t field, std::string_view bytes) {
  if (file == File::kInputPipeline) input_.Add(field, bytes);
  if (file == File::kOverviewPage && field == kOverviewInput) {
    ForEachField(bytes,
                 [&](const Field& part) { input_in_overview_.Add(part.number, part.bytes); });
  }
  if (file == File::kOverviewPage && field == kOverviewAdvice) {
    const std::string_view statement = FieldOf(bytes, kStatement).bytes;
    if (!statement.empty()) {
      remarks_.push_back(fmt::format("TensorFlow's verdict was \"{}\": {}",
                                     FieldOf(bytes, kBottleneck).bytes, statement));
    }
  }
  if (file == File::kOperations && field == kTableWithoutIdle) AddOperations(bytes);
  if (file == File::kKernels && field == kKernelReport) {
    costs_[CostTable::kKernels].push_back(
        {std::string(FieldOf(bytes, kKernelName).bytes),
         static_cast<double>(FieldOf(bytes, kKernelCount).integer),
         Microseconds(FieldOf(bytes, kKernelNanos).integer)});
  }
}

void Summaries::AddOperations(std::string_view table) {
  ForEachField(table, [&](const Field& field) {
    if (field.number != kTableRecord) return;
    const std::string_view record = field.bytes;
    Cost node{std::string(FieldOf(record, kNode).bytes),
              static_cast<double>(FieldOf(record, kCount).integer), Amount(record, kTotal),
              Amount(record, kSelf)};
    const double per_nanosecond = FieldOf(record, kRate).real;
    if (per_nanosecond > 0) node.float_ops = per_nanosecond * node.total_us * 1000;
    const std::string_view type = FieldOf(record, kType).bytes;
    if (FieldOf(record, kWhere).bytes == "Host") {
      profiles::AddGraphNode(node, type, costs_);
      costs_[CostTable::kOps].push_back(std::move(node));
    } else {
      profiles::AddDeviceNode(std::move(node), type, costs_);
    }
  });
}

std::vector<StepProfile> Summaries::Steps() const {
  const InputAnalysis& input = input_.steps.empty() ? input_in_overview_ : input_;
  std::vector<StepProfile> steps = input.steps;
  std::ranges::stable_sort(steps, {}, &StepProfile::step);

  // The pipeline's times are of the whole capture and all its threads, so they share out the wait.
  profiles::Dictionary names("names of operations", SIZE_MAX);
  profiles::Tally tally;
  double pipeline = 0;
  for (const Cost& operation : input.operations) {
    tally[names.Number(operation.name)] += operation.self_us;
    pipeline += operation.self_us;
  }
  std::vector<Culprit> culprits;
  profiles::NameCulprits(Culprit::Kind::kInput, tally, names, pipeline, culprits);
  for (StepProfile& step : steps) {
    const Figures all = std::exchange(step.figures, {});
    if (input.has_device || all[Figure::kCompute] > 0) step.figures = all;
    for (const Figure figure : {Figure::kTime, Figure::kInputWait})
      step.figures[figure] = all[figure];
    if (all[Figure::kTime] == 0) continue;
    for (const Culprit& culprit : culprits) {
      step.culprits.emplace_back(culprit).share *= all[Figure::kInputWait] / all[Figure::kTime];
    }
  }
  return steps;
}

void Summaries::Complete(Profile& profile) const {
  if (profile.steps.empty()) profile.steps = Steps();
  // Without the names of nodes, the events give no scopes and only a stand-in for the types.
  if (profile.costs[CostTable::kScopes].empty() && !costs_[CostTable::kOpTypes].empty()) {
    profile.costs[CostTable::kOpTypes].clear();
  }
  for (size_t i = 0; i < kCostTableCount; ++i) {
    const auto table = static_cast<CostTable>(i);
    if (profile.costs[table].empty()) profile.costs[table] = costs_[table];
  }
  std::ranges::copy(remarks_, std::back_inserter(profile.remarks));
}

}  // namespace trainrules::tf_profile
