#include "readers/kineto/float_ops.h"

#include <cmath>
#include <functional>
#include <numeric>

namespace trainrules::kineto {
namespace {

using profiles::JsonValue;
using Numbers = std::vector<double>;

Numbers NumbersIn(std::string_view list) {
  Numbers numbers;
  for (const JsonValue& item : JsonValue{list, JsonValue::Kind::kArray}.Items()) {
    numbers.push_back(static_cast<double>(item.Integer().value_or(0)));
  }
  return numbers;
}

double Product(const Numbers& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
}

double OfMatrixProduct(const std::vector<JsonValue>& shapes, size_t first) {
  if (shapes.size() < first + 2) return kUnknown;
  const Numbers right = NumbersIn(shapes[first + 1].text);
  return right.empty() ? kUnknown : 2 * Product(NumbersIn(shapes[first].text)) * right.back();
}

// The arguments are input, weight, bias, stride, padding, dilation and groups.
double OfConvolution(const std::vector<JsonValue>& shapes, const std::vector<JsonValue>& values) {
  if (shapes.size() < 2 || values.size() < 6) return kUnknown;
  const Numbers input = NumbersIn(shapes[0].text);
  const Numbers weight = NumbersIn(shapes[1].text);
  const Numbers stride = NumbersIn(values[3].text);
  const Numbers padding = NumbersIn(values[4].text);
  const Numbers dilation = NumbersIn(values[5].text);
  if (input.size() != 4 || weight.size() != 4 || stride.empty() || padding.empty() ||
      dilation.empty()) {
    return kUnknown;
  }
  double count = 2 * input[0] * Product(weight);
  for (const size_t axis : {2, 3}) {
    const auto along = [&](const Numbers& pair) { return axis == 2 ? pair.front() : pair.back(); };
    const double reach = along(dilation) * (weight[axis] - 1) + 1;
    count *= std::floor((input[axis] + 2 * along(padding) - reach) / along(stride)) + 1;
  }
  return IsFinite(count) ? count : kUnknown;
}

}  // namespace

double FloatOpsOf(const profiles::TraceEvent& event) {
  const std::string_view name = event.name;
  const auto shapes = [&] { return event.Arg("Input Dims").Items(); };
  if (name == "aten::mm" || name == "aten::bmm") return OfMatrixProduct(shapes(), 0);
  if (name == "aten::addmm" || name == "aten::baddbmm") return OfMatrixProduct(shapes(), 1);
  if (name == "aten::conv2d") return OfConvolution(shapes(), event.Arg("Concrete Inputs").Items());
  if (name != "aten::add" && name != "aten::mul") return kUnknown;
  const std::vector<JsonValue> operands = shapes();
  return operands.empty() ? kUnknown : Product(NumbersIn(operands.front().text));
}

}  // namespace trainrules::kineto
