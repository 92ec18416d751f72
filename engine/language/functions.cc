#include "engine/language/functions.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/language/aggregates.h"
#include "engine/language/baseline_terms.h"
#include "model/text.h"

namespace trainrules {
namespace {

struct Function;
using Builder = Term (*)(const Function&, const Call&, Program&);

struct Function {
  std::string_view name;
  std::string_view usage;  // Its arguments, for errors.
  Builder build;
  size_t fewest_args;
  size_t most_args;
  Op op = Op::kWindow;
  Aggregate aggregate = Aggregate::kCount;
  Type takes = Type::kNumber;
  Type gives = Type::kNumber;
};

constexpr size_t kAnyNumber = 64;

std::string Usage(const Function& function) {
  return fmt::format("write {}({})", function.name, function.usage);
}

NodeId AnyValue(const Operand& operand) {
  return operand.term.type == Type::kCondition ? operand.Condition() : operand.Number();
}

// f(x), or f(f(a, b), c) and so on.
Term Elementwise(const Function& function, const Call& call, Program& program) {
  NodeId node = call.args[0].Of(function.takes);
  if (call.args.size() == 1) node = program.AddOperation(function.op, node);
  for (size_t i = 1; i < call.args.size(); ++i) {
    node = program.AddOperation(function.op, node, call.args[i].Number());
  }
  return {function.gives, node};
}

Term Known(const Function& /*function*/, const Call& call, Program& program) {
  return {Type::kCondition, program.AddOperation(Op::kIsKnown, AnyValue(call.args[0]))};
}

Type ValueType(const Operand& operand) {
  const Type type = operand.term.type;
  return type == Type::kCondition || type == Type::kText ? type : Type::kNumber;
}

Term Coalesce(const Function& /*function*/, const Call& call, Program& program) {
  const Type type = ValueType(call.args[0]);
  NodeId node = call.args[0].Of(type);
  for (size_t i = 1; i < call.args.size(); ++i) {
    node = program.AddOperation(Op::kCoalesce, node, call.args[i].Of(type));
  }
  return {type, node};
}

Term If(const Function& /*function*/, const Call& call, Program& program) {
  const NodeId condition = call.args[0].Condition();
  const Type type = ValueType(call.args[1]);
  const NodeId then = call.args[1].Of(type);
  const NodeId otherwise =
      call.args.size() == 3 ? call.args[2].Of(type) : program.AddConstant(kUnknown);
  return {type, program.AddOperation(Op::kIf, condition, then, otherwise)};
}

Term Previous(const Function& /*function*/, const Call& call, Program& program) {
  return {call.args[0].term.type,
          program.Add({.op = Op::kPrevious,
                       .args = {AnyValue(call.args[0]), kNoNode, kNoNode},
                       .span = call.args.size() == 2 ? WindowSpan(call.args[1]) : Span()})};
}

Term Remembered(const Function& function, const Call& call, Program& program) {
  return {call.args[0].term.type, program.AddOperation(function.op, AnyValue(call.args[0]))};
}

double Fraction(const Operand& operand) {
  const double value = operand.Constant();
  if (!(value >= 0 && value <= 1)) operand.syntax.Fail("expected a number from 0 to 1");
  return value;
}

Term Ema(const Function& /*function*/, const Call& call, Program& program) {
  Node node{.op = Op::kEma, .args = {call.args[0].Number(), kNoNode, kNoNode}};
  node.set_constant(Fraction(call.args[1]));
  return {Type::kNumber, program.Add(node)};
}

Term Every(const Function& /*function*/, const Call& call, Program& program) {
  return {Type::kCondition, program.Add({.op = Op::kEvery,
                                         .args = {program.AddConstant(1), kNoNode, kNoNode},
                                         .span = call.args[0].AsSpan()})};
}

Term Latest(const Function& /*function*/, const Call& call, Program& /*program*/) {
  const double share = Fraction(call.args[0]);
  if (share == 0) call.args[0].syntax.Fail("a share of the history must be above 0");
  return {.type = Type::kSpan, .span = {Span::Unit::kPoints, share}, .reach = Reach::kShare};
}

Term Changed(const Function& /*function*/, const Call& call, Program& program) {
  const NodeId now = AnyValue(call.args[0]);
  const NodeId same =
      program.AddOperation(Op::kEqual, now, program.AddOperation(Op::kPrevious, now));
  return {Type::kCondition, program.AddOperation(Op::kNot, same)};
}

// A counter that falls has started again from zero.
Term Increase(const Function& /*function*/, const Call& call, Program& program) {
  const NodeId now = call.args[0].Number();
  const NodeId before = program.AddOperation(Op::kPrevious, now);
  const NodeId was_reset = program.AddOperation(Op::kLess, now, before);
  const NodeId rise = program.AddOperation(Op::kSubtract, now, before);
  return {Type::kNumber, program.AddOperation(Op::kIf, was_reset, now, rise)};
}

Term ZScore(const Function& /*function*/, const Call& call, Program& program) {
  constexpr double kSigmasPerMad = 1.4826;  // For normal noise.
  const NodeId now = call.args[0].Number();
  const NodeId before = program.AddOperation(Op::kPrevious, now);
  const NodeId median = AddAggregate({Aggregate::kQuantile, 0.5}, before, call, program);
  const NodeId mad = AddAggregate({Aggregate::kMad}, before, call, program);
  const NodeId sigma = program.AddOperation(Op::kMultiply, mad, program.AddConstant(kSigmasPerMad));
  const NodeId score =
      program.AddOperation(Op::kDivide, program.AddOperation(Op::kSubtract, now, median), sigma);
  const NodeId has_spread = program.AddOperation(Op::kLess, program.AddConstant(0), mad);
  return {Type::kNumber,
          program.AddOperation(Op::kIf, has_spread, score, program.AddConstant(kUnknown))};
}

// unit_mean(axis) or unit_share(low, high, axis). The axis can be left out.
Term OfUnits(const Function& function, const Call& call, Program& program) {
  UnitMeasure measure;
  if (function.fewest_args > 0) {
    measure = {UnitMeasure::Kind::kShare, 0, call.args[0].Constant(), call.args[1].Constant()};
    if (!(measure.low <= measure.high)) call.args[0].syntax.Fail("the low end is above the high");
  }
  if (call.args.size() > function.fewest_args) {
    const double axis = call.args.back().Constant();
    if (!(std::abs(axis) <= 64) || axis != std::floor(axis)) {
      call.args.back().syntax.Fail("expected an axis, such as 1 or -1");
    }
    measure.axis = static_cast<int>(axis);
  }
  return {Type::kNumber, program.AddUnitMeasure(measure)};
}

// f(x, window) or f(x across scope), with the quantile between them if there is one.
Term Aggregated(const Function& function, const Call& call, Program& program) {
  const bool counts_truths = function.name == "count" && call.args[0].term.type == Type::kCondition;
  const NodeId values = call.args[0].Of(counts_truths ? Type::kCondition : function.takes);
  AggregateKind kind{counts_truths ? Aggregate::kSum : function.aggregate};
  if (kind.aggregate == Aggregate::kQuantile) {
    kind.quantile = function.name == "median" ? 0.5 : Fraction(call.args[1]);
  }
  return {function.gives, AddAggregate(kind, values, call, program)};
}

Term Compare(const Function& /*function*/, const Call& call, Program& program) {
  return CompileComparison(call, program);
}

constexpr Function Unary(std::string_view name, Op op, Type gives = Type::kNumber) {
  return {name, "x", Elementwise, 1, 1, op, {}, Type::kNumber, gives};
}

constexpr Function OverNumbers(std::string_view name, Aggregate aggregate) {
  return {name, "x, window", Aggregated, 2, 2, Op::kWindow, aggregate};
}

constexpr Function OverConditions(std::string_view name, Aggregate aggregate, Type gives) {
  return {name, "condition, window", Aggregated, 2, 2, {}, aggregate, Type::kCondition, gives};
}

constexpr auto kFunctions = std::to_array<Function>({
    Unary("abs", Op::kAbs),
    Unary("sqrt", Op::kSqrt),
    Unary("exp", Op::kExp),
    Unary("log", Op::kLog),
    Unary("log2", Op::kLog2),
    Unary("log10", Op::kLog10),
    Unary("floor", Op::kFloor),
    Unary("ceil", Op::kCeil),
    Unary("round", Op::kRound),
    Unary("is_finite", Op::kIsFinite, Type::kCondition),
    Unary("is_nan", Op::kIsNan, Type::kCondition),
    {"least", "a, b, ...", Elementwise, 2, kAnyNumber, Op::kLeast},
    {"greatest", "a, b, ...", Elementwise, 2, kAnyNumber, Op::kGreatest},
    {"bit_and", "a, b", Elementwise, 2, 2, Op::kBitAnd},
    {"known", "x", Known, 1, 1},
    {"coalesce", "a, b, ...", Coalesce, 2, kAnyNumber},
    {"if", "condition, a, b", If, 2, 3},
    {"previous", "x, length", Previous, 1, 2},
    {"first", "x", Remembered, 1, 1, Op::kFirst},
    {"last", "x", Remembered, 1, 1, Op::kLast},
    {"changed", "x", Changed, 1, 1},
    {"increase", "counter", Increase, 1, 1},
    {"every", "length", Every, 1, 1},
    {"latest", "share", Latest, 1, 1},
    {"zscore", "x, window", ZScore, 2, 2},
    {"unit_mean", "axis", OfUnits, 0, 1},
    {"unit_share", "low, high, axis", OfUnits, 2, 3},
    {"compare", "\"mean\", from, to, confidence, assumed_spread", Compare, 1, 5},
    {"ema", "x, weight", Ema, 2, 2},
    {"streak", "condition", Elementwise, 1, 1, Op::kStreak, {}, Type::kCondition},
    {"steps_since", "condition", Elementwise, 1, 1, Op::kStepsSince, {}, Type::kCondition},
    OverNumbers("count", Aggregate::kCount),
    OverNumbers("sum", Aggregate::kSum),
    OverNumbers("mean", Aggregate::kMean),
    OverNumbers("std", Aggregate::kStd),
    OverNumbers("min", Aggregate::kMin),
    OverNumbers("max", Aggregate::kMax),
    OverNumbers("median", Aggregate::kQuantile),
    OverNumbers("mad", Aggregate::kMad),
    OverNumbers("slope", Aggregate::kSlope),
    OverNumbers("trend", Aggregate::kTrend),
    OverNumbers("distinct", Aggregate::kDistinct),
    {"rank", "x across layers", Aggregated, 2, 2, Op::kAcross, Aggregate::kRank},
    {"quantile", "x, fraction, window", Aggregated, 3, 3, Op::kWindow, Aggregate::kQuantile},
    OverConditions("share", Aggregate::kMean, Type::kNumber),
    OverConditions("any", Aggregate::kMax, Type::kCondition),
    OverConditions("all", Aggregate::kMin, Type::kCondition),
});

}  // namespace

Term CompileCall(const Call& call, Program& program) {
  const std::string& name = call.syntax.text;
  const auto* function = std::ranges::find(kFunctions, name, &Function::name);
  if (function == kFunctions.end()) {
    call.syntax.Fail("unknown function '" + name + "'", Suggest(name, FunctionNames()));
  }
  const bool takes_window = function->build == Aggregated || function->build == ZScore;
  if (function->build == ZScore && call.across)
    call.syntax.Fail("zscore needs a window", Usage(*function));
  if (!takes_window && (call.across || call.at_least)) {
    call.syntax.Fail(name + " takes neither 'across' nor 'at_least'", Usage(*function));
  }
  if (call.across && call.at_least) call.syntax.Fail("'at_least' needs a window, not 'across'");
  // "across" stands in for the window.
  const size_t count = call.args.size() + (call.across ? 1 : 0);
  if (count < function->fewest_args || count > function->most_args) {
    call.syntax.Fail(fmt::format("too {} arguments for {}",
                                 count < function->fewest_args ? "few" : "many", name),
                     Usage(*function));
  }
  return function->build(*function, call, program);
}

std::vector<std::string> FunctionNames() {
  std::vector<std::string> names;
  names.reserve(kFunctions.size());
  for (const Function& function : kFunctions) names.emplace_back(function.name);
  return names;
}

}  // namespace trainrules
