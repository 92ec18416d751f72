#include "engine/language/aggregates.h"

#include <fmt/core.h>

namespace trainrules {
namespace {

void SetWindow(const Call& call, Node& node) {
  const std::string& name = call.syntax.text;
  const Operand& window = call.args.back();
  if (node.aggregate == Aggregate::kRank) {
    call.syntax.Fail("a rank is among series", "write rank(x across layers)");
  }
  if (window.term.type == Type::kNumber && !window.IsConstant()) {
    window.syntax.Fail(
        "expected a window, but this varies",
        name == "min" || name == "max"
            ? "for the lesser or greater of two values, use least(a, b) or greatest(a, b)"
            : "write 100 (points), 200 steps or 30s");
  }
  node.op = Op::kWindow;
  node.reach = window.term.reach;
  const bool grows = node.reach >= Reach::kSoFar;
  if (grows && node.aggregate >= Aggregate::kQuantile) {
    window.syntax.Fail(
        fmt::format("{} over a window that grows would have to keep every point", name),
        "use a long window that may be partly filled: 1000, at_least=10");
  }
  Operand length = window;
  length.term.reach = Reach::kLatest;
  node.span = grows ? window.term.span : WindowSpan(length);
  node.at_least = grows ? Span() : node.span;
  if (!call.at_least) return;
  node.at_least = call.at_least->AsSpan();
  if (!grows && node.at_least.unit == node.span.unit && node.at_least.amount > node.span.amount) {
    call.at_least->syntax.Fail("at_least is longer than the window");
  }
}

void SetScope(const Call& call, Scope scope, const Program& program, Node& node) {
  if (node.aggregate >= Aggregate::kSlope) {
    call.syntax.Fail(fmt::format("a {0} needs a window", call.syntax.text),
                     fmt::format("write {0}(x, window)", call.syntax.text));
  }
  node.scope = scope;
  node.op = scope < Scope::kElements ? Op::kAcross : Op::kOverItems;
  if (node.op == Op::kAcross) {
    call.args[0].Single();
    return;
  }
  if (node.aggregate == Aggregate::kRank) {
    call.syntax.Fail("a rank is among series", "for elements, use quantile");
  }
  const Scope family = std::min(scope, Scope::kClasses);
  if (program.ItemScopes(node.args[0]) != 1U << static_cast<unsigned>(family)) {
    call.args[0].syntax.Fail(
        "this does not have one value for each item of that scope",
        "use 'element' across elements, unit_mean() or unit_share(low, high) across units, and "
        "'class_count' across classes or pairs");
  }
}

}  // namespace

Span WindowSpan(const Operand& operand) {
  const Span span = operand.AsSpan();
  const double points = span.unit == Span::Unit::kPoints ? span.amount : span.fallback_points;
  if (points > kMostWindowPoints) operand.syntax.Fail("a window holds at most 100,000 points");
  return span;
}

NodeId AddAggregate(AggregateKind kind, NodeId values, const Call& call, Program& program) {
  Node node{.args = {values, kNoNode, kNoNode}, .aggregate = kind.aggregate};
  node.set_constant(kind.quantile);
  if (call.across) {
    SetScope(call, *call.across, program, node);
  } else {
    SetWindow(call, node);
  }
  return program.Add(node);
}

}  // namespace trainrules
