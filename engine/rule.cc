#include "engine/rule.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/parameters.h"
#include "model/text.h"

namespace trainrules {
namespace {

NodeId CompileCondition(const SourceText& source, Compiler& compiler) {
  const Syntax syntax = Parse(source);
  return compiler.Compile(syntax).Single().Condition();
}

std::vector<Span> CompileSpans(const std::vector<SourceText>& sources, Compiler& compiler) {
  std::vector<Span> spans;
  for (const SourceText& source : sources) {
    const Syntax syntax = Parse(source);
    spans.push_back(compiler.Compile(syntax).AsSpan());
  }
  return spans;
}

// The first varying number that a condition compares: in "l2 > 10 * usual", l2.
const Syntax* ComparedNumber(const Syntax& condition, Compiler& compiler) {
  if (condition.kind != Syntax::Kind::kBinary && condition.kind != Syntax::Kind::kUnary) {
    return nullptr;
  }
  for (const Syntax& side : condition.children) {
    const Operand operand = compiler.Compile(side);
    if (operand.term.type == Type::kNumber && !operand.IsConstant()) {
      if (side.text != "step" && side.text != "time") return &side;
    } else if (const Syntax* inner = ComparedNumber(side, compiler)) {
      return inner;
    }
  }
  return nullptr;
}

void CompileShow(const CaseSpec& spec, const SourceText& when_text, const Syntax& when,
                 Compiler& compiler, Case& result) {
  const SourceText source = spec.show.value_or(SourceText{"coalesce(value, abs_max, l2)"});
  const Syntax written = Parse(source);
  const Syntax* compared = spec.show ? nullptr : ComparedNumber(when, compiler);
  result.show = compiler.Compile(compared != nullptr ? *compared : written).Single().Number();
  if (compared != nullptr) {
    result.show_text = when_text.text.substr(compared->begin, compared->end - compared->begin);
  } else {
    result.show_text = spec.show ? Trim(source.text) : "size";
  }
}

// Braces in a quoted name must not become placeholders.
std::string EscapeBraces(std::string_view text) {
  std::string escaped;
  for (const char c : Trim(text)) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return escaped;
}

void CompileEnding(const CaseSpec& spec, Compiler& compiler, Case& result) {
  result.is_at_end = spec.at_end.has_value();
  if (spec.worst) {
    if (!spec.at_end) throw LanguageError(spec.worst->origin, 0, "'worst' needs 'at: end'");
    const Syntax syntax = Parse(*spec.worst);
    result.worst = compiler.Compile(syntax).Single().Number();
  }
  if (!spec.at_end && compiler.program().Has(Op::kComparison)) {
    throw LanguageError(spec.when->origin, 0, "a comparison is known only when the run has ended",
                        "add 'at: end'");
  }
  const bool takes_time = spec.until || spec.onset || !spec.hold.empty() || !spec.after.empty() ||
                          !spec.resolve_after.empty();
  if (spec.at_end && takes_time) {
    throw LanguageError(spec.at_end->origin, 0, "a rule at the end is judged once",
                        "leave out 'for', 'after', 'onset', 'until' and 'resolve_after'");
  }
}

Case CompileCase(const RuleSpec& rule, const CaseSpec& spec, const SourceText& when_text) {
  Case result{.query = {spec.select, spec.joins, spec.prefer, spec.unless_run_has, spec.is_thinned},
              .blame = spec.blame,
              .severity = spec.severity};
  Query& query = result.query;
  for (auto* selectors : {&query.select, &query.prefer, &query.unless_run_has, &result.blame}) {
    BindParameters(rule, *selectors);
  }
  for (SeriesJoin& join : query.joins) BindParameters(rule, join.choices);
  Compiler compiler(result.query.program);
  for (const Parameter& parameter : rule.params) {
    compiler.Define(parameter.name, ParseParameter(parameter), parameter.is_tuned);
  }
  for (const SeriesJoin& join : spec.joins) compiler.DefineJoin(join.name, join.same_step);
  for (const Definition& let : spec.lets) compiler.Define(let.name, Parse(let.expression));
  compiler.CheckDefinitions();

  const Syntax when = Parse(when_text);
  result.when = compiler.Compile(when).Single().Condition();
  result.onset = spec.onset ? CompileCondition(*spec.onset, compiler) : result.when;
  result.until =
      spec.until ? CompileCondition(*spec.until, compiler) : query.program.AddConstant(1);
  CompileShow(spec, when_text, when, compiler, result);
  result.hold = CompileSpans(spec.hold, compiler);
  result.resolve_after = CompileSpans(spec.resolve_after, compiler);
  result.after = CompileSpans(spec.after, compiler);
  result.message = Message(
      spec.message.value_or(SourceText{"{name}: " + EscapeBraces(when_text.text)}), compiler);
  if (spec.advice) result.advice = Message(*spec.advice, compiler);
  CompileEnding(spec, compiler, result);
  return result;
}

}  // namespace

bool Query::Selects(const Series& series) const {
  return std::ranges::all_of(select, [&](const Selector& one) { return one.Matches(series); });
}

void Query::DeclareNeeds(Series& series) const {
  const auto fits = [&](const Selector& choice) { return choice.Matches(series); };
  if (Selects(series)) {
    series.needs_statistics = true;
    program.AddNeeds(series.needs_elements);
  }
  for (size_t i = 0; i < joins.size(); ++i) {
    if (std::ranges::none_of(joins[i].choices, fits)) continue;
    series.needs_statistics = true;
    if (program.item_join() == static_cast<int>(i)) program.AddNeeds(series.needs_elements);
  }
}

bool Rule::ReadsBaseline() const {
  return std::ranges::any_of(cases, [](const Case& one) {
    return one.query.program.Has(Op::kBaseline) || one.query.program.Has(Op::kComparison);
  });
}

void Rule::SetBaseline(const std::shared_ptr<const Baseline>& baseline) {
  if (!ReadsBaseline()) return;
  for (Case& one : cases) one.query.program.set_baseline(baseline);
}

Rule CompileRule(RuleSpec spec) {
  Rule rule{std::move(spec)};
  for (const CaseSpec& one : rule.spec.cases) {
    if (one.when) rule.cases.push_back(CompileCase(rule.spec, one, *one.when));
  }
  return rule;
}

}  // namespace trainrules
