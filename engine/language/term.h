#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/language/parser.h"
#include "engine/language/program.h"

namespace trainrules {

enum class Type : uint8_t { kNumber, kCondition, kText, kAttribute, kSpan, kList, kComparison };

// What a series is, as opposed to what it measures. Each is compared with text.
enum class Attribute : uint8_t {
  kName,
  kWorker,
  kDevice,
  kLabel,
  kLayer,
  kMode,
  kKind,
  kCollection,
  kDType
};

std::span<const std::string_view> AttributeNames();
// Empty for the dtype, which belongs to each sample.
std::string AttributeOf(const Series& series, Attribute attribute);
// With its article: "a number".
std::string_view NameOf(Type type);

// A checked expression.
struct Term {
  Type type = Type::kNumber;
  NodeId node = kNoNode;  // For numbers, conditions and texts.
  Attribute attribute = Attribute::kName;
  Span span;
  Reach reach = Reach::kLatest;
  std::vector<Term> items;
  int comparison = 0;  // Its number in the program.
};

// A term and where it was written. Each accessor throws LanguageError if the term does not fit.
struct Operand {
  Term term;
  const Syntax& syntax;
  const Program& program;

  NodeId Of(Type type) const;
  NodeId Number() const { return Of(Type::kNumber); }
  NodeId Condition() const { return Of(Type::kCondition); }
  // Fails if the term has a value for each item of a tensor.
  const Operand& Single() const;
  bool IsConstant() const;
  double Constant() const;
  const std::string& ConstantText() const;
  // A span, or a whole number of points.
  Span AsSpan() const;
};

}  // namespace trainrules
