#include "engine/language/operators.h"

#include "model/text.h"

namespace trainrules {
namespace {

template <typename Enum>
Enum ChooseFrom(std::span<const std::string_view> names, const Operand& operand,
                std::string_view what) {
  const std::string& text = operand.ConstantText();
  if (const auto chosen = EnumNamed<Enum>(names, text)) return *chosen;
  operand.syntax.Fail("unknown " + std::string(what) + " '" + text + "'",
                      Suggest(text, {names.begin(), names.end()}));
}

NodeId HasDType(const Operand& name, Program& program) {
  std::vector<std::string_view> names = {""};
  for (const DTypeInfo& info : AllDTypes()) names.push_back(info.name);
  const auto dtype = ChooseFrom<DType>(names, name, "dtype");
  return program.AddOperation(Op::kEqual, program.Add({.op = Op::kDType}),
                              program.AddConstant(static_cast<double>(dtype)));
}

NodeId HasAttribute(Attribute attribute, const Operand& text, bool is_pattern, Program& program) {
  if (!is_pattern && text.ConstantText().find('*') != std::string::npos) {
    text.syntax.Fail("'==' and 'in' take no patterns", "write: name matches \"*attn*\"");
  }
  Selector fact;
  switch (attribute) {
    case Attribute::kName:
      fact.names = {text.ConstantText()};
      break;
    case Attribute::kWorker:
      fact.workers = {text.ConstantText()};
      break;
    case Attribute::kDevice:
      fact.devices = {text.ConstantText()};
      break;
    case Attribute::kLabel:
      fact.labels = {text.ConstantText()};
      break;
    case Attribute::kLayer:
      text.syntax.Fail("'layer' only joins series", "compare 'name' instead");
    case Attribute::kCollection:
      fact.collections = {text.ConstantText()};
      break;
    case Attribute::kMode:
      fact.modes = {ChooseFrom<Mode>(ModeNames(), text, "mode")};
      break;
    case Attribute::kKind:
      fact.kinds = {ChooseFrom<Kind>(KindNames(), text, "kind")};
      break;
    case Attribute::kDType:
      return HasDType(text, program);
  }
  return program.AddFact(std::move(fact));
}

NodeId Equals(const Operand& left, const Operand& right, Program& program) {
  if (left.term.type == Type::kAttribute) {
    return HasAttribute(left.term.attribute, right, /*is_pattern=*/false, program);
  }
  if (right.term.type == Type::kAttribute) return Equals(right, left, program);
  if (left.term.type == Type::kText) {
    return program.AddConstant(left.ConstantText() == right.ConstantText() ? 1 : 0);
  }
  const Type type = left.term.type == Type::kCondition ? Type::kCondition : Type::kNumber;
  const NodeId left_node = left.Of(type);
  return program.AddOperation(Op::kEqual, left_node, right.Of(type));
}

NodeId IsAmong(const Operand& left, const Operand& list, Program& program) {
  list.Of(Type::kList);
  NodeId any = program.AddConstant(0);
  for (const Term& item : list.term.items) {
    any = program.AddOperation(Op::kOr, any, Equals(left, {item, list.syntax, program}, program));
  }
  return any;
}

// "10m or 600" is 600 points where the data has no times.
Term WithFallback(const Operand& left, const Operand& right) {
  Term term = left.term;
  const Span fallback = right.AsSpan();
  if (left.AsSpan().unit == Span::Unit::kPoints || fallback.unit != Span::Unit::kPoints) {
    right.syntax.Fail("'or' here gives the points to use for data without steps or times",
                      "write 10m or 600");
  }
  term.span.fallback_points = fallback.amount;
  return term;
}

NodeId Comparison(const std::string& op, const Operand& left, const Operand& right,
                  Program& program) {
  if (op == "==") return Equals(left, right, program);
  if (op == "!=") return program.AddOperation(Op::kNot, Equals(left, right, program));
  if (op == "in") return IsAmong(left, right, program);
  if (op == "not in") return program.AddOperation(Op::kNot, IsAmong(left, right, program));
  if (op == "matches") {
    left.Of(Type::kAttribute);
    if (left.term.attribute > Attribute::kLabel) {
      left.syntax.Fail("only name, worker, device and label can be matched", "use '==' or 'in'");
    }
    return HasAttribute(left.term.attribute, right, /*is_pattern=*/true, program);
  }
  NodeId lesser = left.Number();
  NodeId greater = right.Number();
  if (op.starts_with('>')) std::swap(lesser, greater);
  return program.AddOperation(op.ends_with('=') ? Op::kLessOrEqual : Op::kLess, lesser, greater);
}

}  // namespace

Term CompileBinary(const Syntax& syntax, const Operand& left, const Operand& right,
                   Program& program) {
  const std::string& op = syntax.text;
  if (op == "or" && left.term.type == Type::kSpan) return WithFallback(left, right);
  if (op == "and" || op == "or") {
    const NodeId first = left.Condition();
    return {Type::kCondition,
            program.AddOperation(op == "and" ? Op::kAnd : Op::kOr, first, right.Condition())};
  }
  constexpr auto kArithmetic = std::to_array<std::pair<std::string_view, Op>>({{"+", Op::kAdd},
                                                                               {"-", Op::kSubtract},
                                                                               {"*", Op::kMultiply},
                                                                               {"/", Op::kDivide},
                                                                               {"%", Op::kModulo},
                                                                               {"**", Op::kPower}});
  for (const auto& [symbol, operation] : kArithmetic) {
    if (symbol != op) continue;
    const NodeId first = left.Number();
    return {Type::kNumber, program.AddOperation(operation, first, right.Number())};
  }
  return {Type::kCondition, Comparison(op, left, right, program)};
}

}  // namespace trainrules
