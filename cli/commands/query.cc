#include "cli/baseline/loading.h"
#include "cli/commands/target.h"
#include "engine/eval/router.h"
#include "engine/no_data.h"
#include "model/text.h"
#include "outputs/value_table.h"

namespace trainrules {
namespace {

template <typename Enum>
std::vector<Enum> Chosen(std::span<const std::string_view> names,
                         const std::vector<std::string>& values) {
  std::vector<Enum> chosen;
  for (const std::string& value : values) {
    if (const auto one = EnumNamed<Enum>(names, value)) chosen.push_back(*one);
  }
  return chosen;
}

Selector SelectorOf(const Invocation& invocation) {
  return {.collections = invocation.Values("collection"),
          .names = invocation.Values("name"),
          .workers = invocation.Values("worker"),
          .devices = invocation.Values("device"),
          .modes = Chosen<Mode>(ModeNames(), invocation.Values("mode")),
          .kinds = Chosen<Kind>(KindNames(), invocation.Values("kind"))};
}

ValueTable::Format FormatOf(const Invocation& invocation) {
  const std::string format = invocation.Value("format");
  if (format == "csv") return ValueTable::Format::kCsv;
  return format == "jsonl" ? ValueTable::Format::kJsonLines : ValueTable::Format::kTable;
}

class Printer {
 public:
  Printer(const Query& query, const Term& term, const Invocation& invocation)
      : query_(query),
        result_(term.node),
        table_(FormatOf(invocation), term.type == Type::kCondition),
        out_(invocation.console.out) {}

  void PrintRun(const RunPlan& run, Pipeline& pipeline) {
    SeriesTable series = pipeline.NewSeriesTable([this](Series& one) { query_.DeclareNeeds(one); });
    Evaluation evaluation(query_, {result_}, [&](std::span<const Row> rows, Machine& machine) {
      for (size_t i = 0; i < rows.size(); ++i) {
        const double value = machine.Column(result_)[i];
        if (!IsKnown(value)) continue;
        if (printed_++ == 0) out_ << table_.Header();
        out_ << table_.Row(run.name, rows[i].sample, value);
      }
    });
    Router router(
        [&](const Series& one, uint64_t sequence, std::vector<Destination>& destinations) {
          evaluation.Offer(one, sequence, destinations);
        });
    pipeline.Read(run, series, [&](std::span<const Sample> samples) {
      router.Route(samples);
      evaluation.Advance(/*at_end=*/false);
    });
    evaluation.Advance(/*at_end=*/true);

    if (evaluation.member_count() > 0) {
      why_empty_ =
          "the expression is unknown at every point: the series do not give what it "
          "reads, or are too short for its windows";
    } else if (why_empty_.empty()) {
      why_empty_ = WhyNothingSelected(query_.select, router.series(), /*suggest=*/true);
    }
  }

  bool printed_any() const { return printed_ > 0; }
  const std::string& why_empty() const { return why_empty_; }

 private:
  const Query& query_;
  NodeId result_;
  ValueTable table_;
  std::ostream& out_;
  uint64_t printed_ = 0;
  std::string why_empty_;
};

ExitCode RunQuery(const Invocation& invocation) {
  const std::string& text = invocation.operands.back();
  Origins& origins = invocation.origins;
  const Syntax syntax = Parse(origins.Add(origins.AddFile("EXPR", text), 0, text));
  Query query{.select = {SelectorOf(invocation)}};
  const Operand result = Compiler(query.program).Compile(syntax);
  if (result.Single().term.type != Type::kCondition) result.Number();

  Target target(invocation, std::span(invocation.operands).first(invocation.operands.size() - 1));
  if (query.program.Has(Op::kComparison)) syntax.Fail("a comparison needs a rule with 'at: end'");
  if (query.program.Has(Op::kBaseline)) LoadBaseline(target.config(), Jobs(invocation));
  query.program.set_baseline(target.config().baseline);
  Printer printer(query, result.term, invocation);
  for (const RunPlan& run : target.pipeline().found().runs)
    printer.PrintRun(run, target.pipeline());
  const ExitCode code = target.ReportFailures(/*with_problems=*/true);
  if (printer.printed_any() || code != kExitPassed) return code;
  invocation.console.err << "rules: " << Printable(printer.why_empty()) << "\n";
  return kExitNotJudged;
}

}  // namespace

Command QueryCommand() {
  return {
      "query",
      "TARGET... EXPR",
      2,
      SIZE_MAX,
      "Print an expression's values, to work out a new rule",
      "EXPR is in the language of `when`, and is evaluated on each selected series. Points at "
      "which it is unknown are left out. For example: rules query runs/exp7 "
      "'value / median(value, 50)' --collection losses",
      WithTargetOptions(
          {{"name", "PATTERN", "Only series with such a name; * matches anything", {}, true},
           {"collection", "NAME", "Only series in this collection", {}, true},
           {"worker", "PATTERN", "Only this worker", {}, true},
           {"device", "PATTERN", "Only this device", {}, true},
           {"mode", "MODE", "Only this mode", {ModeNames().begin() + 1, ModeNames().end()}, true},
           {"kind", "KIND", "Only this kind", {KindNames().begin(), KindNames().end()}, true},
           BaselineOption(),
           {"format", "FORMAT", "How to print", {"table", "csv", "jsonl"}}}),
      RunQuery};
}

}  // namespace trainrules
