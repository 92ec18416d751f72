#include "engine/language/formula.h"

#include <algorithm>

#include "engine/language/compiler.h"
#include "engine/language/operations.h"
#include "model/text.h"

namespace trainrules {

Formula::Formula(const SourceText& source, std::span<const std::string_view> inputs) {
  Compiler compiler(program_);
  for (size_t i = 0; i < inputs.size(); ++i) {
    compiler.DefineInput(std::string(inputs[i]), static_cast<int>(i));
  }
  const Syntax syntax = Parse(source);
  nodes_ = program_.Closure({compiler.Compile(syntax).Number()});
  for (const NodeId id : nodes_) {
    const Op op = program_[id].op;
    if (op == Op::kConstant || op == Op::kInput || IsElementwise(op)) continue;
    throw LanguageError(source.origin, 0,
                        "this can hold only arithmetic, with no statistic or window",
                        "its names are " + Join(inputs, ", "));
  }
}

bool Formula::Reads(size_t input) const {
  return std::ranges::any_of(nodes_, [&](NodeId id) {
    return program_[id].op == Op::kInput && program_[id].index == static_cast<int>(input);
  });
}

std::vector<double> Formula::Evaluate(std::span<const std::vector<double>> inputs,
                                      size_t count) const {
  std::vector<std::vector<double>> columns(program_.size());
  for (const NodeId id : nodes_) {
    const Node& node = program_[id];
    if (node.op == Op::kInput) {
      columns[id] = inputs[static_cast<size_t>(node.index)];
      continue;
    }
    columns[id].assign(count, node.constant());
    std::array<const double*, 3> args{};
    for (size_t i = 0; i < args.size() && node.args[i] != kNoNode; ++i) {
      args[i] = columns[node.args[i]].data();
    }
    if (IsElementwise(node.op)) ApplyToColumns(node.op, args, columns[id]);
  }
  return std::move(columns[nodes_.back()]);
}

}  // namespace trainrules
