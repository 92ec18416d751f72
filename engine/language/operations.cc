#include "engine/language/operations.h"

#include <cmath>
#include <cstring>
#include <functional>

namespace trainrules {
namespace {

class Columns {
 public:
  Columns(const std::array<const double*, 3>& args, std::span<double> result)
      : a_(args[0]), b_(args[1]), c_(args[2]), result_(result) {}

  template <typename Function>
  void Map(Function function) const {
    const double* __restrict a = a_;
    const double* __restrict b = b_;
    const double* __restrict c = c_;
    double* __restrict result = result_.data();
    const size_t count = result_.size();
    for (size_t i = 0; i < count; ++i) {
      if constexpr (std::is_invocable_v<Function, double>) {
        result[i] = function(a[i]);
      } else if constexpr (std::is_invocable_v<Function, double, double>) {
        result[i] = function(a[i], b[i]);
      } else {
        result[i] = function(a[i], b[i], c[i]);
      }
    }
  }

  template <typename Function>
  void Unary(Function function) const {
    Map([function](double a) {
      const double result = function(a);
      return IsKnown(a) ? result : kUnknown;
    });
  }

  template <typename Function>
  void Binary(Function function) const {
    Map([function](double a, double b) {
      const double result = function(a, b);
      const double unless_a = IsKnown(a) ? result : kUnknown;
      return IsKnown(b) ? unless_a : kUnknown;
    });
  }

  template <typename Comparison>
  void Compare(Comparison compare) const {
    Map([compare](double a, double b) {
      const double result = compare(a, b) ? 1 : 0;
      return std::isunordered(a, b) ? kUnknown : result;
    });
  }

  // `decisive` settles the result whatever the other side is.
  void Connect(double decisive) const {
    Map([decisive](double a, double b) {
      const double otherwise = std::isunordered(a, b) ? kUnknown : 1 - decisive;
      const double unless_a = a == decisive ? decisive : otherwise;
      return b == decisive ? decisive : unless_a;
    });
  }

 private:
  const double* a_;
  const double* b_;
  const double* c_;
  std::span<double> result_;
};

double BitAnd(double a, double b) {
  const auto fits = [](double x) { return x >= 0 && x < 0x1p64; };
  if (!fits(a) || !fits(b)) return kNan;
  return static_cast<double>(static_cast<uint64_t>(a) & static_cast<uint64_t>(b));
}

[[gnu::flatten]] void Apply(Op op, const Columns& columns) {
  switch (op) {
    case Op::kAdd:
      return columns.Binary(std::plus<>());
    case Op::kSubtract:
      return columns.Binary(std::minus<>());
    case Op::kMultiply:
      return columns.Binary(std::multiplies<>());
    case Op::kDivide:
      return columns.Binary(std::divides<>());
    case Op::kModulo:
      return columns.Binary([](double a, double b) { return a - b * std::floor(a / b); });
    case Op::kPower:
      return columns.Binary([](double a, double b) { return std::pow(a, b); });
    case Op::kLeast:
      return columns.Binary([](double a, double b) { return a < b || a != a ? a : b; });
    case Op::kGreatest:
      return columns.Binary([](double a, double b) { return a > b || a != a ? a : b; });
    case Op::kBitAnd:
      return columns.Binary(BitAnd);
    case Op::kLess:
      return columns.Compare(std::less<>());
    case Op::kLessOrEqual:
      return columns.Compare(std::less_equal<>());
    case Op::kEqual:
      return columns.Compare(std::equal_to<>());
    case Op::kAnd:
      return columns.Connect(0);
    case Op::kOr:
      return columns.Connect(1);
    case Op::kNot:
      return columns.Unary([](double a) { return 1 - a; });
    case Op::kNegate:
      return columns.Unary([](double a) { return -a; });
    case Op::kAbs:
      return columns.Unary([](double a) { return std::abs(a); });
    case Op::kSqrt:
      return columns.Unary([](double a) { return std::sqrt(a); });
    case Op::kExp:
      return columns.Unary([](double a) { return std::exp(a); });
    case Op::kLog:
      return columns.Unary([](double a) { return std::log(a); });
    case Op::kLog2:
      return columns.Unary([](double a) { return std::log2(a); });
    case Op::kLog10:
      return columns.Unary([](double a) { return std::log10(a); });
    case Op::kFloor:
      return columns.Unary([](double a) { return std::floor(a); });
    case Op::kCeil:
      return columns.Unary([](double a) { return std::ceil(a); });
    case Op::kRound:
      return columns.Unary([](double a) { return std::round(a); });
    case Op::kIsFinite:
      return columns.Unary([](double a) { return IsFinite(a) ? 1.0 : 0.0; });
    case Op::kIsNan:
      return columns.Unary([](double a) { return a != a ? 1.0 : 0.0; });
    case Op::kIsKnown:
      return columns.Map([](double a) { return IsKnown(a) ? 1.0 : 0.0; });
    case Op::kCoalesce:
      return columns.Map([](double a, double b) { return IsKnown(a) ? a : b; });
    case Op::kIf:
      return columns.Map([](double condition, double a, double b) {
        const double otherwise = condition == 0 ? b : kUnknown;
        return condition == 1 ? a : otherwise;
      });
    default:
      return;
  }
}

#ifdef __x86_64__
// The same code and results, four values at a time.
[[gnu::target("avx2"), gnu::flatten]] void ApplyWithAvx2(Op op, const Columns& columns) {
  Apply(op, columns);
}
#endif

}  // namespace

void ApplyToColumns(Op op, const std::array<const double*, 3>& args, std::span<double> result) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return ApplyWithAvx2(op, {args, result});
#endif
  Apply(op, {args, result});
}

bool AllSame(std::span<const double> column) {
  return std::memcmp(column.data(), column.data() + 1, column.size_bytes() - sizeof(double)) == 0;
}

bool AllKnown(std::span<const double> column) {
  // The top bit is set only by a difference of zero. With no comparison, any target vectorises it.
  uint64_t any_unknown = 0;
  for (const double value : column) {
    const uint64_t difference = std::bit_cast<uint64_t>(value) ^ kUnknownBits;
    any_unknown |= (difference - 1) & ~difference;
  }
  return any_unknown >> 63 == 0;
}

}  // namespace trainrules
