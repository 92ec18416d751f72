#include "engine/language/functions.h"

#include <fmt/core.h>

#include <algorithm>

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

Span WindowSpan(const Operand& operand) {
  const Span span = operand.AsSpan();
  const double points = span.unit == Span::Unit::kPoints ? span.amount : span.fallback_points;
  if (points > kMostWindowPoints) operand.syntax.Fail("a window holds at most 100,000 points");
  return span;
}

Term Previous(const Function& /*function*/, const Call& call, Program& program) {
  Node node{.op = Op::kPrevious, .args = {AnyValue(call.args[0]), kNoNode, kNoNode}};
  const Span back = call.args.size() == 2 ? WindowSpan(call.args[1]) : Span();
  if (back.unit != Span::Unit::kPoints) call.args[1].syntax.Fail("expected a number of points");
  node.set_constant(back.amount);
  return {call.args[0].term.type, program.Add(node)};
}

Term First(const Function& /*function*/, const Call& call, Program& program) {
  return {call.args[0].term.type, program.AddOperation(Op::kFirst, AnyValue(call.args[0]))};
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

void SetWindow(const Function& function, const Call& call, Node& node) {
  const Operand& window = call.args.back();
  if (window.term.type == Type::kNumber && !window.IsConstant()) {
    const bool is_extreme = function.name == "min" || function.name == "max";
    window.syntax.Fail("expected a window, but this varies",
                       is_extreme ? "for the lesser or greater of two values, use least(a, b) or "
                                    "greatest(a, b)"
                                  : Usage(function));
  }
  node.reach = window.term.reach;
  if (node.reach == Reach::kSoFar && node.aggregate >= Aggregate::kQuantile) {
    window.syntax.Fail(fmt::format("{} over so_far would have to keep every point", function.name),
                       "use a long window that may be partly filled: 1000, at_least=10");
  }
  if (node.reach != Reach::kSoFar) {
    Operand length = window;
    length.term.reach = Reach::kLatest;
    node.span = WindowSpan(length);
  }
  node.at_least = call.at_least ? call.at_least->AsSpan() : node.span;
  if (call.at_least && node.reach != Reach::kSoFar && node.at_least.unit == node.span.unit &&
      node.at_least.amount > node.span.amount) {
    call.at_least->syntax.Fail("at_least is longer than the window");
  }
}

// f(x, window) or f(x across scope), with the quantile between them if there is one.
Term Aggregated(const Function& function, const Call& call, Program& program) {
  Node node{.op = call.across ? Op::kAcross : Op::kWindow, .aggregate = function.aggregate};
  node.args[0] = call.args[0].Of(
      call.args[0].term.type == Type::kCondition && function.name == "count" ? Type::kCondition
                                                                             : function.takes);
  if (function.name == "count" && call.args[0].term.type == Type::kCondition) {
    node.aggregate = Aggregate::kSum;
  }
  if (function.aggregate == Aggregate::kQuantile) {
    node.set_constant(function.name == "median" ? 0.5 : Fraction(call.args[1]));
  }
  if (!call.across) {
    SetWindow(function, call, node);
  } else if (function.aggregate == Aggregate::kSlope) {
    call.syntax.Fail("a slope needs a window", Usage(function));
  } else {
    node.scope = *call.across;
  }
  return {function.gives, program.Add(node)};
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
    {"previous", "x, points", Previous, 1, 2},
    {"first", "x", First, 1, 1},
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
  if (function->build != Aggregated && (call.across || call.at_least)) {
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
