#pragma once

#include <string>
#include <vector>

#include "engine/language/message.h"
#include "engine/language/program.h"
#include "engine/rule_spec.h"

namespace trainrules {

// Expressions and the series to evaluate them on.
struct Query {
  std::vector<Selector> select;  // A series must fit all.
  std::vector<SeriesJoin> joins;
  Program program;

  bool Selects(const Series& series) const;
  // Whether it reads the series at all, as its own or through a join.
  bool Reads(const Series& series) const;
};

struct Case {
  Query query;
  NodeId when = kNoNode;
  NodeId onset = kNoNode;
  NodeId show = kNoNode;
  std::string show_text;
  // In each list, all spans must have passed.
  std::vector<Span> hold;
  std::vector<Span> resolve_after;
  std::vector<Span> after;
  Message message;
  Message advice;
  Severity severity = Severity::kWarning;
};

struct Rule {
  RuleSpec spec;
  std::vector<Case> cases;
};

// Throws LanguageError.
Rule CompileRule(RuleSpec spec);

// Gives a parameter of `spec` a new value of the same type. Throws LanguageError.
void OverrideParameter(RuleSpec& spec, const Parameter& value);

}  // namespace trainrules
