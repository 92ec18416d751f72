#include "engine/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/language/compiler.h"
#include "model/text.h"

namespace trainrules {
namespace {

// Most parameters that are text are one word, for which compiling would only work out a hint.
bool IsPlainWord(const Syntax& syntax) {
  constexpr std::array<std::string_view, 4> kConstants = {"true", "false", "inf", "so_far"};
  return syntax.kind == Syntax::Kind::kName && std::ranges::count(kConstants, syntax.text) == 0;
}

// A number, a length or a truth value, or else the text itself.
Syntax ParseConstant(const SourceText& source) {
  try {
    Syntax syntax = Parse(source);
    if (!IsPlainWord(syntax)) {
      Program scratch;
      const Operand operand = Compiler(scratch).Compile(syntax);
      if (operand.IsConstant() || operand.term.type == Type::kSpan) return syntax;
    }
  } catch (const LanguageError&) {
    // Not an expression, so it is text.
  }
  return {.kind = Syntax::Kind::kText, .text = source.text, .origin = source.origin};
}

Type TypeOf(const Syntax& constant) {
  Program scratch;
  return Compiler(scratch).Compile(constant).term.type;
}

template <typename Parameters>
auto& Named(Parameters& parameters, const std::string& name, size_t origin, std::string_view rule) {
  std::vector<std::string> names;
  for (auto& parameter : parameters) {
    if (parameter.name.text == name) return parameter;
    names.push_back(parameter.name.text);
  }
  throw LanguageError(origin, 0, fmt::format("{} has no parameter '{}'", rule, name),
                      Suggest(name, std::move(names)));
}

template <typename Enum>
Enum Choose(std::span<const std::string_view> names, const SourceText& value,
            std::string_view what) {
  if (const auto chosen = EnumNamed<Enum>(names, Lowercase(value.text))) return *chosen;
  throw LanguageError(value.origin, 0, fmt::format("unknown {} '{}'", what, value.text),
                      Suggest(value.text, {names.begin(), names.end()}));
}

}  // namespace

Syntax ParseParameter(const Parameter& parameter) {
  if (!parameter.is_list) return ParseConstant(parameter.values.front());
  Syntax list{.kind = Syntax::Kind::kList, .origin = parameter.name.origin};
  std::ranges::transform(parameter.values, std::back_inserter(list.children), ParseConstant);
  return list;
}

void OverrideParameter(RuleSpec& spec, const Parameter& value) {
  Parameter& parameter = Named(spec.params, value.name.text, value.name.origin, spec.name);
  const Syntax given = ParseParameter(value);
  const Type wanted = TypeOf(ParseParameter(parameter));
  const Type type = TypeOf(given);
  // One value serves as a list of one, and a number as that many points.
  if (type != wanted && !parameter.is_list && (wanted != Type::kSpan || type != Type::kNumber)) {
    given.Fail(fmt::format("'{}' takes {}, but this is {}", parameter.name.text, NameOf(wanted),
                           NameOf(type)),
               "its default is " + parameter.values.front().text);
  }
  parameter.values = value.values;
  parameter.is_tuned = true;
}

void AddSelectorValue(std::string_view key, const SourceText& value, Selector& selector) {
  const std::string& text = value.text;
  if (key == "collection") selector.collections.push_back(text);
  if (key == "name") selector.names.push_back(text);
  if (key == "regex") selector.regexes.emplace_back(value);
  if (key == "worker") selector.workers.push_back(text);
  if (key == "device") selector.devices.push_back(text);
  if (key == "label") selector.labels.push_back(text);
  if (key == "mode") selector.modes.push_back(Choose<Mode>(ModeNames(), value, key));
  if (key == "kind") selector.kinds.push_back(Choose<Kind>(KindNames(), value, key));
}

void BindParameters(const RuleSpec& rule, std::vector<Selector>& selectors) {
  for (Selector& selector : selectors) {
    for (const auto& [key, use] : std::exchange(selector.from_parameters, {})) {
      const Parameter& parameter = Named(rule.params, use.text.substr(1), use.origin, rule.name);
      for (const SourceText& value : parameter.values) AddSelectorValue(key, value, selector);
      selector.matches_nothing = selector.matches_nothing || parameter.values.empty();
    }
    BindParameters(rule, selector.exclusions);
    BindParameters(rule, selector.alternatives);
  }
}

}  // namespace trainrules
