#include "engine/language/compiler.h"

#include <algorithm>

#include "engine/language/baseline_terms.h"
#include "engine/language/functions.h"
#include "engine/language/operators.h"
#include "model/text.h"

namespace trainrules {
namespace {

constexpr auto kPointFields = std::to_array<std::pair<std::string_view, Op>>({
    {"value", Op::kValue},
    {"step", Op::kStep},
    {"time", Op::kTime},
    {"dtype_max", Op::kDTypeMax},
    {"dtype_min_normal", Op::kDTypeMinNormal},
    {"digest", Op::kDigest},
});
using ItemName = std::pair<std::string_view, ItemField>;
constexpr auto kOwnItems = std::to_array<ItemName>({
    {"element", ItemField::kElement},
    {"element_low", ItemField::kElementLow},
    {"element_high", ItemField::kElementHigh},
    {"class", ItemField::kClass},
    {"class_count", ItemField::kClassCount},
});
constexpr auto kJoinedItems = std::to_array<ItemName>({
    {"element", ItemField::kJoinedElement},
    {"class", ItemField::kJoinedClass},
    {"class_count", ItemField::kJoinedClassCount},
    {"pair_count", ItemField::kPairCount},
});
constexpr std::array<std::string_view, 7> kScopes = {"layers", "workers", "devices", "elements",
                                                     "units",  "classes", "pairs"};

std::vector<std::string> FieldNames(std::span<const ItemName> items) {
  std::vector<std::string> names;
  names.reserve(items.size() + kPointFields.size() + kStatisticCount);
  for (const ItemName& item : items) names.emplace_back(item.first);
  for (const auto& field : kPointFields) names.emplace_back(field.first);
  for (size_t i = 0; i < kStatisticCount; ++i)
    names.emplace_back(NameOf(static_cast<Statistic>(i)));
  return names;
}

}  // namespace

void Compiler::CheckNewName(const SourceText& name) const {
  const std::string& text = name.text;
  const auto in_word = [](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; };
  if (text.empty() || IsDigit(text[0]) || !std::ranges::all_of(text, in_word) || IsKeyword(text)) {
    throw LanguageError(name.origin, 0, "'" + text + "' cannot be used as a name",
                        "use letters, digits and '_', and no word of the language");
  }
  if (definitions_.contains(text) || std::ranges::find(joins_, text) != joins_.end()) {
    throw LanguageError(name.origin, 0, "'" + text + "' is already defined in this rule");
  }
}

void Compiler::Define(const SourceText& name, Syntax expression, bool takes_blame) {
  CheckNewName(name);
  definitions_[name.text] = {.syntax = std::move(expression), .takes_blame = takes_blame};
}

void Compiler::DefineInput(const std::string& name, int number) {
  definitions_[name].term = {Type::kNumber, program_.Add({.op = Op::kInput, .index = number})};
}

void Compiler::DefineJoin(const SourceText& name, bool same_step) {
  CheckNewName(name);
  same_step_.push_back(same_step);
  joins_.push_back(name.text);
}

void Compiler::CheckDefinitions() {
  for (auto& [name, definition] : definitions_) Resolve(definition, definition.syntax);
}

Operand Compiler::Compile(const Syntax& syntax) {
  constexpr int kDeepest = 300;
  constexpr size_t kMostNodes = 10'000;
  if (++depth_ > kDeepest || program_.size() > kMostNodes) {
    syntax.Fail("the rule is too large: over 300 levels or 10,000 operations");
  }
  Term term = CompileTerm(syntax);
  --depth_;
  const auto named =
      syntax.kind == Syntax::Kind::kName ? definitions_.find(syntax.text) : definitions_.end();
  const bool passes_blame = named != definitions_.end() && named->second.takes_blame;
  return {std::move(term), passes_blame ? named->second.syntax : syntax, program_};
}

Term Compiler::CompileTerm(const Syntax& syntax) {
  switch (syntax.kind) {
    case Syntax::Kind::kNumber:
      return {Type::kNumber, program_.AddConstant(syntax.number)};
    case Syntax::Kind::kDuration:
      return {.type = Type::kSpan, .span = {Span::Unit::kSeconds, syntax.number}};
    case Syntax::Kind::kText:
      return {Type::kText, program_.AddText(syntax.text)};
    case Syntax::Kind::kName:
      return CompileName(syntax);
    case Syntax::Kind::kMember:
      return CompileMember(syntax);
    case Syntax::Kind::kUnit:
      return CompileUnit(syntax);
    case Syntax::Kind::kFirst:
      return {.type = Type::kSpan,
              .span = Compile(syntax.children[0]).AsSpan(),
              .reach = Reach::kFirst};
    case Syntax::Kind::kCall:
      return CompileArguments(syntax);
    case Syntax::Kind::kList: {
      Term list{.type = Type::kList};
      for (const Syntax& item : syntax.children) {
        list.items.push_back(Compile(item).term);
        if (list.items.back().type == Type::kList) item.Fail("a list cannot hold a list");
      }
      return list;
    }
    case Syntax::Kind::kUnary: {
      const Type type = syntax.text == "not" ? Type::kCondition : Type::kNumber;
      const NodeId operand = Compile(syntax.children[0]).Of(type);
      return {type, program_.AddOperation(type == Type::kNumber ? Op::kNegate : Op::kNot, operand)};
    }
    case Syntax::Kind::kBinary: {
      const Operand left = Compile(syntax.children[0]);
      return CompileBinary(syntax, left, Compile(syntax.children[1]), program_);
    }
    case Syntax::Kind::kAcross:
    case Syntax::Kind::kNamedArgument:
      break;
  }
  syntax.Fail("'across' belongs in the first argument", "write max(l2 across layers)");
}

std::optional<Term> Compiler::Field(std::string_view name) {
  for (const auto& [field, op] : kPointFields) {
    if (field == name) return Term{Type::kNumber, program_.Add({.op = op})};
  }
  const std::optional<Statistic> statistic = ParseStatistic(name);
  if (!statistic) return std::nullopt;
  return Term{*statistic >= Statistic::kFinite ? Type::kCondition : Type::kNumber,
              program_.Add({.op = Op::kStatistic, .index = static_cast<int>(*statistic)})};
}

Term Compiler::Resolve(Definition& definition, const Syntax& use) {
  if (definition.term) return *definition.term;
  if (definition.in_progress) use.Fail("'" + use.text + "' is defined in terms of itself");
  definition.in_progress = true;
  return definition.term.emplace(Compile(definition.syntax).term);
}

Term Compiler::CompileName(const Syntax& syntax) {
  const std::string& name = syntax.text;
  if (const auto found = definitions_.find(name); found != definitions_.end()) {
    return Resolve(found->second, syntax);
  }
  if (std::optional<Term> field = Field(name)) return *field;
  for (const auto& [item, field] : kOwnItems) {
    if (item != name) continue;
    return {Type::kNumber, program_.Add({.op = Op::kItem, .index = static_cast<int>(field)})};
  }
  if (const auto attribute = EnumNamed<Attribute>(AttributeNames(), name)) {
    return {.type = Type::kAttribute, .attribute = *attribute};
  }
  if (name == "true" || name == "false") {
    return {Type::kCondition, program_.AddConstant(name == "true" ? 1 : 0)};
  }
  if (name == "inf") return {Type::kNumber, program_.AddConstant(kInfinity)};
  if (name == "so_far") return {.type = Type::kSpan, .reach = Reach::kSoFar};
  if (name == kBaselineWord || std::ranges::find(joins_, name) != joins_.end()) {
    syntax.Fail("'" + name + "' is a series", "say what of it, as in " + name + ".value");
  }

  std::vector<std::string> names = FieldNames(kOwnItems);
  names.insert(names.end(), AttributeNames().begin(), AttributeNames().end());
  names.emplace_back("so_far");
  for (const auto& definition : definitions_) names.push_back(definition.first);
  std::string hint = Suggest(name, std::move(names));
  if (hint.empty())
    hint = "choose series with 'select'; here 'value' is the selected series' value";
  if (name == "nan" || name == "NaN") hint = "write 'not finite' or 'has_nan'";
  syntax.Fail("unknown name '" + name + "'", hint);
}

Term Compiler::CompileMember(const Syntax& syntax) {
  const Syntax& owner = syntax.children[0];
  const auto join = std::ranges::find(joins_, owner.text);
  if (const auto named = definitions_.find(owner.text); named != definitions_.end()) {
    const Term term = Resolve(named->second, owner);
    if (term.type == Type::kComparison) return CompileComparisonField(term, syntax, program_);
  } else if (join == joins_.end() && owner.text == kBaselineWord) {
    return CompileBaselineField(syntax, program_);
  }
  if (join == joins_.end()) {
    owner.Fail("'" + owner.text + "' is not a series of this rule",
               joins_.empty() ? "name other series under 'with'" : Suggest(owner.text, joins_));
  }
  const auto index = static_cast<int>(join - joins_.begin());
  for (const auto& [item, field] : kJoinedItems) {
    if (item == syntax.text) return CompileJoinedItem(syntax, field, index);
  }
  const std::optional<Term> field = Field(syntax.text);
  if (!field) {
    syntax.Fail("unknown statistic '" + syntax.text + "'",
                Suggest(syntax.text, FieldNames(kJoinedItems)));
  }
  return {
      field->type,
      program_.Add({.op = Op::kJoined, .args = {field->node, kNoNode, kNoNode}, .index = index})};
}

Term Compiler::CompileJoinedItem(const Syntax& syntax, ItemField field, int join) {
  if (!same_step_[static_cast<size_t>(join)]) {
    syntax.Fail("'" + syntax.text + "' needs the other tensor of the same step",
                "add 'step' to the series' 'same'");
  }
  if (program_.item_join().value_or(join) != join) {
    syntax.Fail("a rule can read the elements or classes of only one other series");
  }
  program_.JoinItems(join);
  return {Type::kNumber, program_.Add({.op = Op::kItem, .index = static_cast<int>(field)})};
}

Term Compiler::CompileUnit(const Syntax& syntax) {
  Span span{Span::Unit::kPoints, Compile(syntax.children[0]).Constant()};
  if (syntax.text == "steps") span.unit = Span::Unit::kSteps;
  if (syntax.text == "seconds") span.unit = Span::Unit::kSeconds;
  return {.type = Type::kSpan, .span = span};
}

Term Compiler::CompileArguments(const Syntax& syntax) {
  Call call{syntax};
  for (const Syntax& argument : syntax.children) {
    if (argument.kind == Syntax::Kind::kNamedArgument) {
      if (argument.text != "at_least") {
        argument.Fail("unknown argument '" + argument.text + "'",
                      "the only named one is at_least; to compare, write '=='");
      }
      call.at_least.emplace(Compile(argument.children[0]));
    } else if (argument.kind == Syntax::Kind::kAcross && call.args.empty()) {
      call.across = EnumNamed<Scope>(kScopes, argument.text);
      if (!call.across) {
        argument.Fail("cannot compare across '" + argument.text + "'",
                      Suggest(argument.text, {kScopes.begin(), kScopes.end()}));
      }
      call.args.push_back(Compile(argument.children[0]));
    } else {
      call.args.push_back(Compile(argument));
    }
  }
  return CompileCall(call, program_);
}

}  // namespace trainrules
