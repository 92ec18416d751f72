#include "engine/rule.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"

namespace trainrules {
namespace {

// A number, a length or a truth value, or else the text itself.
Syntax ParseConstant(const SourceText& source) {
  try {
    Syntax syntax = Parse(source);
    Program scratch;
    const Operand operand = Compiler(scratch).Compile(syntax);
    if (operand.IsConstant() || operand.term.type == Type::kSpan) return syntax;
  } catch (const LanguageError&) {
    // Not an expression, so it is text.
  }
  return {.kind = Syntax::Kind::kText, .text = source.text, .origin = source.origin};
}

Syntax ParseParameter(const Parameter& parameter) {
  if (!parameter.is_list) return ParseConstant(parameter.values.front());
  Syntax list{.kind = Syntax::Kind::kList, .origin = parameter.name.origin};
  std::ranges::transform(parameter.values, std::back_inserter(list.children), ParseConstant);
  return list;
}

Type TypeOf(const Syntax& constant) {
  Program scratch;
  return Compiler(scratch).Compile(constant).term.type;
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
  result.show = compiler.Compile(compared != nullptr ? *compared : written).Number();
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

Case CompileCase(const RuleSpec& rule, const CaseSpec& spec, const SourceText& when_text) {
  Case result{.query = {spec.select, spec.joins}, .severity = spec.severity};
  Compiler compiler(result.query.program);
  for (const Parameter& parameter : rule.params) {
    compiler.Define(parameter.name, ParseParameter(parameter), parameter.is_tuned);
  }
  for (const SeriesJoin& join : spec.joins) compiler.DefineJoin(join.name);
  for (const Definition& let : spec.lets) compiler.Define(let.name, Parse(let.expression));
  compiler.CheckDefinitions();

  const Syntax when = Parse(when_text);
  result.onset = result.when = compiler.Compile(when).Condition();
  if (spec.onset) {
    const Syntax onset = Parse(*spec.onset);
    result.onset = compiler.Compile(onset).Condition();
  }
  CompileShow(spec, when_text, when, compiler, result);
  result.hold = CompileSpans(spec.hold, compiler);
  result.resolve_after = CompileSpans(spec.resolve_after, compiler);
  result.after = CompileSpans(spec.after, compiler);
  result.message = Message(
      spec.message.value_or(SourceText{"{name}: " + EscapeBraces(when_text.text)}), compiler);
  if (spec.advice) result.advice = Message(*spec.advice, compiler);
  return result;
}

}  // namespace

bool Query::Selects(const Series& series) const {
  return std::ranges::all_of(select, [&](const Selector& one) { return one.Matches(series); });
}

bool Query::Reads(const Series& series) const {
  const auto fits = [&](const Selector& choice) { return choice.Matches(series); };
  return Selects(series) || std::ranges::any_of(joins, [&](const SeriesJoin& join) {
           return std::ranges::any_of(join.choices, fits);
         });
}

Rule CompileRule(RuleSpec spec) {
  Rule rule{std::move(spec)};
  for (const CaseSpec& one : rule.spec.cases) {
    if (one.when) rule.cases.push_back(CompileCase(rule.spec, one, *one.when));
  }
  return rule;
}

void OverrideParameter(RuleSpec& spec, const Parameter& value) {
  std::vector<std::string> names;
  for (Parameter& parameter : spec.params) {
    names.push_back(parameter.name.text);
    if (parameter.name.text != value.name.text) continue;
    const Syntax given = ParseParameter(value);
    const Type wanted = TypeOf(ParseParameter(parameter));
    const Type type = TypeOf(given);
    if (type != wanted && (wanted != Type::kSpan || type != Type::kNumber)) {
      given.Fail(fmt::format("'{}' takes {}, but this is {}", parameter.name.text, NameOf(wanted),
                             NameOf(type)),
                 parameter.is_list ? "" : "its default is " + parameter.values.front().text);
    }
    parameter.values = value.values;
    parameter.is_tuned = true;
    return;
  }
  throw LanguageError(value.name.origin, 0,
                      fmt::format("{} has no parameter '{}'", spec.name, value.name.text),
                      Suggest(value.name.text, std::move(names)));
}

}  // namespace trainrules
