#include "engine/language/baseline_terms.h"

#include "model/text.h"

namespace trainrules {
namespace {

// Indexed by the enums.
constexpr auto kBaselineFields =
    std::to_array<std::string_view>({"value", "mean", "l2", "min", "max", "usual", "low", "high",
                                     "spread", "last_step", "runs", "missing"});
constexpr auto kComparisonFields = std::to_array<std::string_view>(
    {"value", "baseline", "change", "low", "high", "first_step", "last_step"});
constexpr auto kFigures =
    std::to_array<std::string_view>({"mean", "median", "peak", "pace", "floor", "ceiling"});

int NumberOf(const std::string& word, std::span<const std::string_view> names, const Syntax& place,
             const std::string& what) {
  if (const auto number = EnumNamed<int>(names, word)) return *number;
  place.Fail("unknown " + what + " '" + word + "'", Suggest(word, {names.begin(), names.end()}));
}

}  // namespace

std::string_view NameOf(ComparisonSpec::Figure figure) {
  return kFigures.at(static_cast<size_t>(figure));
}

Term CompileBaselineField(const Syntax& member, Program& program) {
  const int field = NumberOf(member.text, kBaselineFields, member, "figure of the baseline");
  return {field == static_cast<int>(BaselineField::kMissing) ? Type::kCondition : Type::kNumber,
          program.Add({.op = Op::kBaseline, .index = field})};
}

Term CompileComparison(const Call& call, Program& program) {
  const Operand& figure = call.args[0];
  ComparisonSpec spec{static_cast<ComparisonSpec::Figure>(
      NumberOf(figure.ConstantText(), kFigures, figure.syntax, "figure"))};
  const std::array settings = {&spec.from, &spec.to, &spec.confidence, &spec.assumed_spread};
  for (size_t i = 1; i < call.args.size(); ++i) {
    const double value = *settings.at(i - 1) = call.args[i].Constant();
    if (!(value >= 0 && value <= 1)) call.args[i].syntax.Fail("expected a number from 0 to 1");
  }
  if (spec.from > spec.to) call.args[1].syntax.Fail("this part of the run ends before it begins");
  if (spec.confidence == 1) call.args[3].syntax.Fail("a confidence must be below 1");
  return {.type = Type::kComparison, .comparison = program.AddComparison(spec)};
}

Term CompileComparisonField(const Term& comparison, const Syntax& member, Program& program) {
  Node node{.op = Op::kComparison,
            .index = NumberOf(member.text, kComparisonFields, member, "result of a comparison")};
  node.set_constant(comparison.comparison);
  return {Type::kNumber, program.Add(node)};
}

}  // namespace trainrules
