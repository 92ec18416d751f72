#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/language/term.h"
#include "engine/selector.h"
#include "model/alert.h"

// A rule as its author wrote it, before its expressions are checked.
namespace trainrules {

struct Definition {
  SourceText name;
  SourceText expression;
};

struct Parameter {
  SourceText name;
  // One constant, or the items of a list. What is no number, length or truth value is text.
  std::vector<SourceText> values;
  bool is_list = false;
  bool is_tuned = false;  // Set by someone other than the rule's author.
  std::string description;
};

// Another series that a rule reads: at each point, the latest one before it or that of its step.
struct SeriesJoin {
  SourceText name;
  std::vector<Selector> choices;  // The earlier a choice, the more it is preferred.
  // What the other series must have in common with the selected one.
  std::vector<Attribute> same = {Attribute::kWorker, Attribute::kDevice};
  bool same_step = false;
};

// One way for a rule to fire. Most rules have one.
struct CaseSpec {
  std::vector<Selector> select;  // A series must fit all.
  std::vector<Selector> prefer;
  std::vector<Selector> unless_run_has;
  std::vector<Selector> blame;
  std::vector<SeriesJoin> joins;
  std::vector<Definition> lets;
  std::optional<SourceText> when;
  std::optional<SourceText> until;
  std::optional<SourceText> onset;
  std::optional<SourceText> show;
  std::optional<SourceText> at_end;  // The value of the key `at`, if that is "end".
  std::optional<SourceText> worst;
  std::vector<SourceText> hold;  // The key `for`.
  std::vector<SourceText> resolve_after;
  std::vector<SourceText> after;
  std::optional<SourceText> message;
  std::optional<SourceText> advice;
  Severity severity = Severity::kWarning;
  bool is_thinned = false;
};

struct RuleSpec {
  std::string name;
  std::string description;
  std::string needs;
  std::string look_alikes;
  std::vector<Parameter> params;
  std::vector<CaseSpec> cases;
  std::vector<SourceText> causes;  // The key `caused_by`: names of rules, the likeliest first.
  bool required = false;
  std::string yaml;
};

}  // namespace trainrules
