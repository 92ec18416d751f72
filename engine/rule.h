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
  // Once a selected series fits one of these, only those that do are evaluated in its mode.
  std::vector<Selector> prefer;
  // Once any series of the run fits one of these, nothing more is evaluated.
  std::vector<Selector> unless_run_has;
  bool is_thinned = false;  // See Thinning.
  Program program;

  bool Selects(const Series& series) const;
  // Adds what it reads of the series, as its own or through a join, to the series' needs.
  void DeclareNeeds(Series& series) const;
};

struct Case {
  Query query;
  NodeId when = kNoNode;
  NodeId until = kNoNode;  // Must be true, as `when` is false, for an alert to end.
  NodeId onset = kNoNode;
  NodeId show = kNoNode;
  std::string show_text;
  bool is_at_end = false;  // Each series is judged once, at its last point, when the run has ended.
  NodeId worst = kNoNode;  // Of those that then offend, the one with the largest is named first.
  // In each list, all spans must have passed.
  std::vector<Span> hold;
  std::vector<Span> resolve_after;
  std::vector<Span> after;
  Message message;
  Message advice;
  std::vector<Selector> blame;  // Series whose largest values the message names.
  Severity severity = Severity::kWarning;
};

struct Rule {
  RuleSpec spec;
  std::vector<Case> cases;

  bool ReadsBaseline() const;
  void SetBaseline(const std::shared_ptr<const Baseline>& baseline);
};

// Throws LanguageError.
Rule CompileRule(RuleSpec spec);

}  // namespace trainrules
