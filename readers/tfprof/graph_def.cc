#include "readers/tfprof/graph_def.h"

#include <algorithm>
#include <set>

namespace trainrules::tfprof {
namespace {

constexpr uint32_t kNodes = 1;

namespace node {
constexpr uint32_t kName = 1;
constexpr uint32_t kType = 2;
constexpr uint32_t kInputs = 3;
constexpr uint32_t kDevice = 4;
constexpr uint32_t kAttributes = 5;
}  // namespace node

// The fields of AttrValue, and of the list that it can hold.
namespace attribute {
constexpr uint32_t kList = 1;
constexpr uint32_t kText = 2;
constexpr uint32_t kInteger = 3;
constexpr uint32_t kBoolean = 5;
constexpr uint32_t kShape = 7;
}  // namespace attribute

bool IsAnyOf(std::string_view type, std::initializer_list<std::string_view> types) {
  return std::ranges::find(types, type) != types.end();
}

struct NodeDef {
  explicit NodeDef(std::string_view bytes)
      : bytes(bytes), name(BytesOf(bytes, node::kName)), type(BytesOf(bytes, node::kType)) {
    EachBytes(bytes, node::kInputs, [this](std::string_view input) {
      if (!input.starts_with('^')) inputs.push_back(input);
    });
  }

  std::string_view Attribute(std::string_view key) const {
    return ValueAt(bytes, node::kAttributes, key);
  }
  double ProductOf(std::string_view key) const {
    return ElementCount(NumbersOf(BytesOf(Attribute(key), attribute::kList), attribute::kInteger));
  }

  std::string_view bytes;
  std::string_view name;
  std::string_view type;
  std::vector<std::string_view> inputs;
};

// A tensor's sizes, which are NaN where they are not known.
class Sizes {
 public:
  Sizes(const OutputShapes& shapes, std::string_view tensor) {
    const bool has_output = tensor.find(':') != std::string_view::npos;
    const auto found = shapes.find(std::string(tensor) + (has_output ? "" : ":0"));
    if (found != shapes.end()) shape_ = &found->second;
  }

  double count() const { return shape_ == nullptr ? kNan : ElementCount(*shape_); }
  // 1 is the last.
  double FromEnd(size_t place) const {
    if (shape_ == nullptr || shape_->size() < place) return kNan;
    return static_cast<double>((*shape_)[shape_->size() - place]);
  }

 private:
  const Shape* shape_ = nullptr;
};

// Only the types that tfprof counts, so that a graph gives the same figure as its profile_N.
double FloatOps(const NodeDef& op, const OutputShapes& shapes) {
  const auto input = [&](size_t i) {
    return Sizes(shapes, i < op.inputs.size() ? op.inputs[i] : "");
  };
  const Sizes output(shapes, op.name);
  const std::string_view type = op.type;
  if (IsAnyOf(type,
              {"Add", "AddV2", "Sub", "Mul", "RealDiv", "Maximum", "Minimum", "Pow", "RsqrtGrad",
               "Greater", "GreaterEqual", "Less", "LessEqual", "Equal", "NotEqual"})) {
    return output.count();
  }
  if (IsAnyOf(type, {"Reciprocal", "Square", "Rsqrt", "Log", "Neg", "AssignSub", "AssignAdd",
                     "BiasAdd", "Mean"})) {
    return input(0).count();
  }
  if (IsAnyOf(type, {"Sum", "ArgMax", "ArgMin", "BiasAddGrad"})) {
    return input(0).count() - output.count();
  }
  if (type == "MatMul" || type.starts_with("BatchMatMul")) {
    const bool transposed = NumberOf(op.Attribute("transpose_a"), attribute::kBoolean) != 0 ||
                            NumberOf(op.Attribute("adj_x"), attribute::kBoolean) != 0;
    return 2 * output.count() * input(0).FromEnd(transposed ? 2 : 1);
  }
  if (type == "Conv2D" || type == "Conv3D") {
    return 2 * output.count() * input(1).count() / input(1).FromEnd(1);
  }
  if (type == "DepthwiseConv2dNative") {
    return 2 * output.count() * input(1).FromEnd(4) * input(1).FromEnd(3);
  }
  if (type == "Conv2DBackpropInput" || type == "Conv2DBackpropFilter") {
    const Sizes image = type == "Conv2DBackpropInput" ? output : input(0);
    const Sizes filter = type == "Conv2DBackpropInput" ? input(1) : output;
    return 2 * image.count() * filter.count() / (filter.FromEnd(2) * op.ProductOf("strides"));
  }
  if (type == "AvgPool" || type == "MaxPool") return op.ProductOf("ksize") * output.count();
  if (type == "AvgPoolGrad") return 2 * op.ProductOf("ksize") * input(1).count();
  if (type == "MaxPoolGrad") return (op.ProductOf("ksize") + 1) * input(1).count();
  if (type == "AddN") return input(0).count() * (static_cast<double>(op.inputs.size()) - 1);
  if (type == "SquaredDifference") return 2 * output.count();
  if (type == "Softmax") return 5 * input(0).count();
  return type == "L2Loss" ? 3 * input(0).count() - 1 : 0;
}

bool IsVariable(std::string_view type) {
  return IsAnyOf(type, {"Variable", "VariableV2", "VarHandleOp"});
}

// As ApplyAdam and ResourceSparseApplyMomentum do to their first input.
bool UpdatesVariable(const NodeDef& op) {
  const bool applies = op.type.find("Apply") != std::string_view::npos;
  return !op.inputs.empty() &&
         (applies || op.type.starts_with("ScatterSub") || op.type == "ResourceScatterAdd");
}

}  // namespace

void AddGraph(std::string_view graph_def, OutputShapes shapes, Capture& capture) {
  std::vector<NodeDef> ops;
  EachBytes(graph_def, kNodes, [&](std::string_view bytes) { ops.emplace_back(bytes); });
  std::set<std::string_view> trained;
  for (const NodeDef& op : ops) {
    if (UpdatesVariable(op)) trained.insert(op.inputs[0]);
    int output = 0;
    EachBytes(BytesOf(op.Attribute("_output_shapes"), attribute::kList), attribute::kShape,
              [&](std::string_view bytes) {
                const std::string tensor = std::string(op.name) + ":" + std::to_string(output++);
                if (auto shape = ParseShape(bytes)) shapes[tensor] = std::move(*shape);
              });
  }
  for (const NodeDef& op : ops) {
    const double float_ops = FloatOps(op, shapes);
    Node made{std::string(op.type), std::string(BytesOf(op.bytes, node::kDevice)),
              std::string(BytesOf(op.Attribute("data_format"), attribute::kText)), 0,
              IsFinite(float_ops) ? std::max(float_ops, 0.0) : 0};
    // A graph does not say what is trainable. Without an optimizer, every variable counts.
    if (IsVariable(op.type) && (trained.empty() || trained.contains(op.name))) {
      const auto shape = ParseShape(BytesOf(op.Attribute("shape"), attribute::kShape));
      made.parameters = shape ? ElementCount(*shape) : 0;
    }
    capture.nodes.try_emplace(std::string(op.name), std::move(made));
  }
}

}  // namespace trainrules::tfprof
