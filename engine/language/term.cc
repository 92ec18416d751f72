#include "engine/language/term.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "model/text.h"

namespace trainrules {
namespace {

constexpr std::array<std::string_view, 9> kAttributes = {
    "name", "worker", "device", "label", "layer", "mode", "kind", "collection", "dtype"};
constexpr std::array<std::string_view, 7> kTypes = {
    "a number", "a condition", "text", "a property of the series", "a length of history",
    "a list",   "a comparison"};

}  // namespace

std::span<const std::string_view> AttributeNames() { return kAttributes; }

std::string AttributeOf(const Series& series, Attribute attribute) {
  switch (attribute) {
    case Attribute::kName:
      return series.name;
    case Attribute::kWorker:
      return series.worker;
    case Attribute::kDevice:
      return series.device;
    case Attribute::kLabel:
      return series.label;
    case Attribute::kLayer:
      return series.layer;
    case Attribute::kMode:
      return std::string(NameOf(series.mode));
    case Attribute::kKind:
      return std::string(NameOf(series.kind));
    case Attribute::kCollection:
      return Join(series.collections, ", ");
    case Attribute::kDType:
      break;
  }
  return "";
}

std::string_view NameOf(Type type) { return kTypes.at(static_cast<size_t>(type)); }

NodeId Operand::Of(Type type) const {
  if (term.type == type) return term.node;
  std::string hint;
  if (term.type == Type::kNumber && type == Type::kCondition) {
    hint = "compare it with something, as in 'value > 10'";
  } else if (term.type == Type::kComparison) {
    hint = "name it under 'let', and read its .change, .low or .high";
  } else if (term.type == Type::kCondition && type == Type::kNumber) {
    hint = "use share(condition, 100), or if(condition, 1, 0)";
  }
  throw LanguageError(syntax.origin, syntax.begin,
                      fmt::format("expected {}, but this is {}", NameOf(type), NameOf(term.type)),
                      hint);
}

const Operand& Operand::Single() const {
  if (term.node == kNoNode || program.ItemScopes(term.node) == 0) return *this;
  throw LanguageError(syntax.origin, syntax.begin,
                      "this has a value for each element, unit or class, and one is needed",
                      "aggregate them, as in share(element > 0 across elements)");
}

bool Operand::IsConstant() const {
  return term.node != kNoNode && program[term.node].op == Op::kConstant;
}

double Operand::Constant() const {
  const NodeId node = Number();
  if (!IsConstant()) syntax.Fail("expected a fixed number or a parameter, but this varies");
  return program[node].constant();
}

const std::string& Operand::ConstantText() const {
  const NodeId node = Of(Type::kText);
  if (!IsConstant() || !IsKnown(program[node].constant())) syntax.Fail("expected fixed text");
  return program.text(program[node].constant());
}

Span Operand::AsSpan() const {
  if (term.type != Type::kNumber && (term.type != Type::kSpan || term.reach != Reach::kLatest)) {
    syntax.Fail("expected a length of history", "write 100 (points), 200 steps or 30s");
  }
  const Span span = term.type == Type::kSpan ? term.span : Span{Span::Unit::kPoints, Constant()};
  if (!(span.amount > 0 && span.amount < 1e15)) syntax.Fail("a length must be above 0 and finite");
  if (span.unit != Span::Unit::kSeconds && span.amount != std::floor(span.amount)) {
    syntax.Fail("a number of points or steps must be whole");
  }
  return span;
}

}  // namespace trainrules
