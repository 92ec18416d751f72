#include "readers/tfprof/views.h"

#include <algorithm>
#include <set>

namespace trainrules::tfprof {
namespace {

using Rows = std::map<std::string, Cost, std::less<>>;

void Add(const Cost& part, bool is_own, Cost& sum) {
  for (const auto field :
       {&Cost::count, &Cost::total_us, &Cost::bytes, &Cost::parameters, &Cost::float_ops}) {
    sum.*field = AddKnown(sum.*field, part.*field);
  }
  if (IsKnown(part.total_us)) sum.self_us = AddKnown(sum.self_us, is_own ? part.total_us : 0);
}

// Time is that of the host and the GPUs together, as in tfprof.
Cost CostOf(const std::string& name, const Node& node, const Capture& capture) {
  Cost cost{.parameters = node.parameters, .float_ops = node.float_ops};
  if (capture.steps.empty()) return cost;
  cost.count = cost.total_us = cost.bytes = 0;
  for (const auto& [step, executions] : capture.steps) {
    const auto found = executions.find(name);
    if (found == executions.end()) continue;
    const Execution& execution = found->second;
    cost.count += static_cast<double>(execution.on_host.size());
    cost.bytes += execution.bytes;
    for (const Period& run : execution.on_host) cost.total_us += Microseconds(run.length());
    for (const auto& [gpu, run] : execution.on_gpu) cost.total_us += Microseconds(run.length());
  }
  // tfprof counts a node that never ran, such as an initialiser's, as running once in each step.
  if (IsKnown(cost.float_ops)) {
    cost.float_ops *= cost.count > 0 ? cost.count : static_cast<double>(capture.steps.size());
  }
  return cost;
}

void AddToScopes(const std::string& name, const Cost& cost, Rows& scopes) {
  constexpr int kDeepest = 16;
  Add(cost, /*is_own=*/true, scopes[name]);
  size_t slash = name.find('/', 1);
  for (int depth = 0; depth < kDeepest && slash != std::string::npos; ++depth) {
    Add(cost, /*is_own=*/false, scopes[name.substr(0, slash)]);
    slash = name.find('/', slash + 1);
  }
}

// The node whose gradient "gradients/dense/MatMul_grad/MatMul_1" is a part of, or null.
const Node* ForwardNodeOf(std::string_view name, const Capture& capture) {
  constexpr std::string_view kPrefix = "gradients/";
  const size_t start = name.find(kPrefix);
  const size_t end = name.find("_grad/");
  if (start == std::string_view::npos || end == std::string_view::npos ||
      end < start + kPrefix.size()) {
    return nullptr;
  }
  const auto found =
      capture.nodes.find(std::string(name.substr(0, end).substr(start + kPrefix.size())));
  return found == capture.nodes.end() || found->second.stack.empty() ? nullptr : &found->second;
}

void AddToCode(const Node& node, const Node* forward, const Cost& cost, Rows& code) {
  if (node.stack.empty()) return;  // The graph optimizer made it.
  const std::vector<std::string>& stack = forward != nullptr ? forward->stack : node.stack;
  // A recursive function is on the stack several times.
  for (const std::string& frame : std::set(stack.begin(), stack.end())) {
    Add(cost, frame == stack.back(), code[forward != nullptr ? frame + " (gradient)" : frame]);
  }
}

std::vector<Cost> TableOf(Rows& rows) {
  std::vector<Cost> table;
  for (auto& [name, cost] : rows) {
    if (!(cost.total_us > 0) && !(cost.parameters > 0) && !(cost.float_ops > 0)) continue;
    cost.name = name;
    table.push_back(std::move(cost));
  }
  std::ranges::stable_sort(table, std::greater<>(),
                           [](const Cost& cost) { return AddKnown(0, cost.total_us); });
  return table;
}

}  // namespace

Cost FillViews(const Capture& capture, CostTables& costs) {
  Cost all;
  Rows types;
  Rows scopes;
  Rows code;
  for (const auto& [name, node] : capture.nodes) {
    const Cost cost = CostOf(name, node, capture);
    Add(cost, /*is_own=*/true, all);
    Add(cost, /*is_own=*/true, types[node.type]);
    AddToScopes(name, cost, scopes);
    AddToCode(node, ForwardNodeOf(name, capture), cost, code);
  }
  costs[CostTable::kOpTypes] = TableOf(types);
  costs[CostTable::kScopes] = TableOf(scopes);
  costs[CostTable::kCode] = TableOf(code);
  return all;
}

}  // namespace trainrules::tfprof
