#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <random>

#include "readers/io/crc32c.h"
#include "readers/kernels/reduce.h"
#include "readers/kernels/scan.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// From the definition of the format, sharing nothing with the kernels.
double SmallFloat(unsigned bits, int exponent_bits, int mantissa_bits, int bias, bool has_inf) {
  const int exponent = static_cast<int>(bits >> mantissa_bits) % (1 << exponent_bits);
  const int mantissa = static_cast<int>(bits) % (1 << mantissa_bits);
  const double sign = bits >> (exponent_bits + mantissa_bits) != 0 ? -1 : 1;
  if (has_inf && exponent == (1 << exponent_bits) - 1)
    return mantissa == 0 ? sign * kInfinity : kNan;
  const int significand = mantissa + (exponent == 0 ? 0 : 1 << mantissa_bits);
  return sign * std::ldexp(significand, std::max(exponent, 1) - bias - mantissa_bits);
}

double PlainValue(DType dtype, const char* bytes) {
  const auto byte = Load<uint8_t>(bytes);
  switch (dtype) {
    case DType::kFloat64:
      return Load<double>(bytes);
    case DType::kFloat32:
      return Load<float>(bytes);
    case DType::kFloat16:
      return SmallFloat(Load<uint16_t>(bytes), 5, 10, 15, true);
    case DType::kBfloat16:
      return SmallFloat(Load<uint16_t>(bytes), 8, 7, 127, true);
    case DType::kFloat8E5m2:
      return SmallFloat(byte, 5, 2, 15, true);
    case DType::kFloat8E4m3fn:
      return byte % 128 == 127 ? kNan : SmallFloat(byte, 4, 3, 7, false);
    case DType::kFloat8E5m2fnuz:
      return byte == 128 ? kNan : SmallFloat(byte, 5, 2, 16, false);
    case DType::kFloat8E4m3fnuz:
      return byte == 128 ? kNan : SmallFloat(byte, 4, 3, 8, false);
    case DType::kInt64:
      return static_cast<double>(Load<int64_t>(bytes));
    case DType::kUint64:
      return static_cast<double>(Load<uint64_t>(bytes));
    case DType::kInt32:
      return Load<int32_t>(bytes);
    case DType::kUint32:
      return Load<uint32_t>(bytes);
    case DType::kInt16:
      return Load<int16_t>(bytes);
    case DType::kUint16:
      return Load<uint16_t>(bytes);
    case DType::kInt8:
      return Load<int8_t>(bytes);
    default:
      return byte;
  }
}

// Two plain passes in long double.
void ExpectPlainStatistics(DType dtype, std::string_view bytes, const Moments& got) {
  Moments want;
  std::vector<long double> finite;
  for (size_t at = 0; at < bytes.size(); at += Describe(dtype).size) {
    const double value = PlainValue(dtype, &bytes[at]);
    want.nan_count += std::isnan(value) ? 1 : 0;
    want.inf_count += std::isinf(value) ? 1 : 0;
    want.zero_count += value == 0 ? 1 : 0;
    if (!std::isfinite(value)) continue;
    finite.push_back(value);
    want.min = std::min(want.min, value);
    want.max = std::max(want.max, value);
    want.abs_sum += std::abs(value);
    want.mean += value - finite.front();
  }
  ASSERT_EQ(std::tuple(got.finite_count, got.nan_count, got.inf_count, got.zero_count),
            std::tuple(finite.size(), want.nan_count, want.inf_count, want.zero_count));
  ASSERT_EQ(std::pair(got.min, got.max), std::pair(want.min, want.max));
  if (finite.empty()) return;
  const auto count = static_cast<long double>(finite.size());
  want.mean = finite.front() + want.mean / count;
  for (const long double x : finite) want.squared_deviations += (x - want.mean) * (x - want.mean);
  EXPECT_LE(std::abs(got.abs_sum - want.abs_sum), 1e-12L * want.abs_sum);
  EXPECT_LE(std::abs(got.mean - want.mean), 1e-10L * want.abs_sum / count);
  EXPECT_LE(std::abs(got.squared_deviations - want.squared_deviations),
            1e-8L * want.squared_deviations);
}

template <typename T>
std::string Normal(size_t count, double mean, double deviation) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(mean + deviation * normal(random));
  return {reinterpret_cast<const char*>(values.data()), count * sizeof(T)};
}

std::string RandomBytes(size_t count) {
  std::mt19937 random(2);
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// Runs each test on every instruction set that is compiled in and that this machine has.
class Kernels : public ::testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  static void Check(DType dtype, std::string_view bytes) {
    SCOPED_TRACE(std::string(Describe(dtype).name) + ", " + std::to_string(bytes.size()) +
                 " bytes");
    ExpectPlainStatistics(dtype, bytes, Reduce(dtype, bytes));
  }
};

TEST_P(Kernels, AgreeWithPlainLoopsOnRandomBitsAtAnyLengthAndAlignment) {
  const std::string bytes = RandomBytes(80'000);
  for (const DTypeInfo& info : AllDTypes()) {
    for (const size_t count : {0, 1, 2, 7, 15, 16, 17, 63, 65, 4095, 4096, 4097, 9001}) {
      if (info.size > 0)
        Check(info.dtype, std::string_view(bytes).substr(count % 7, count * info.size));
    }
  }
}

TEST_P(Kernels, DecodeEveryCodeOfTheSmallTypes) {
  for (const DTypeInfo& info : AllDTypes()) {
    if (info.size != 1 && info.size != 2) continue;
    for (uint32_t code = 0; code < 1U << (8 * info.size); ++code) {
      const char* bytes = reinterpret_cast<const char*>(&code);
      const double want = PlainValue(info.dtype, bytes);
      const double got = ElementValue(info.dtype, {bytes, info.size});
      ASSERT_TRUE(got == want || (std::isnan(got) && std::isnan(want))) << info.name << " " << code;
    }
  }
}

TEST_P(Kernels, KeepTheirAccuracyOnHardValues) {
  Check(DType::kFloat64, Normal<double>(9001, 1e9, 1e-3));
  for (const double scale : {1e-310, 1e-200, 1e200, 1e307}) {
    Check(DType::kFloat64, Normal<double>(9001, 0, scale));
  }
  for (const double scale : {1e-42, 1e-30, 1e30, 5e37}) {
    Check(DType::kFloat32, Normal<float>(9001, 0, scale));
  }
  Check(DType::kFloat32, Normal<float>(9001, 1e4, 1e-2));
  Check(DType::kFloat32, Normal<float>(9001, -2, 0));
  Check(DType::kFloat32, Normal<float>(1, 1e8, 0) + Normal<float>(9001, 0, 1));
  for (const double special : {kNan, kInfinity, -kInfinity, -0.0}) {
    Check(DType::kFloat32, Normal<float>(4099, special, 0));
    Check(DType::kFloat32, Normal<float>(4098, 0, 1) + Normal<float>(1, special, 0));
    Check(DType::kFloat64, Normal<double>(1, special, 0) + Normal<double>(100, 0, 1));
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Kernels, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST(Crc32c, MatchesTheKnownValueAndJoins) {
  EXPECT_EQ(MaskCrc(Crc32c("123456789")), 0xC78AB0E5);
  const std::string bytes = RandomBytes(5000);
  for (const size_t cut : {0, 1, 8, 4097, 5000}) {
    EXPECT_EQ(JoinCrc32c(Crc32c(bytes.substr(0, cut)), Crc32c(bytes.substr(cut)), 5000 - cut),
              Crc32c(bytes));
  }
}

TEST(Crc32c, IsTheSameInShortPiecesAsWhole) {
  const std::string bytes = RandomBytes(5000);
  for (size_t piece = 1; piece < 300; ++piece) {
    uint32_t crc = 0;
    for (size_t at = 0; at < bytes.size(); at += piece) crc = Crc32c(bytes.substr(at, piece), crc);
    EXPECT_EQ(crc, Crc32c(bytes)) << piece;
  }
}

TEST(ScanExtent, GivesTheSameBitsOnAnyNumberOfThreads) {
  const std::string elements = Normal<float>(900'001, 1, 2);
  const TempDir dir;
  const auto file = LocalStorage().Open(dir.Write("tensor", "abc" + elements + "z"));
  std::vector<Scan> scans;
  for (const size_t jobs : {1, 5}) {
    ThreadPool pool(jobs);
    scans.push_back(
        ScanExtent(*file, {3, elements.size()}, DType::kFloat32, Checksum::kCompute, pool));
    EXPECT_EQ(scans.back().crc32c, Crc32c(elements));
  }
  ExpectPlainStatistics(DType::kFloat32, elements, scans[0].moments);
  EXPECT_EQ(scans[0].moments.mean, scans[1].moments.mean);
  EXPECT_EQ(scans[0].moments.squared_deviations, scans[1].moments.squared_deviations);
}

TEST(ThreadPool, PassesOnErrorsAndSurvivesNesting) {
  ThreadPool pool(2);
  std::atomic<int> sum = 0;
  pool.ParallelFor(8, [&](size_t) { pool.ParallelFor(8, [&](size_t) { ++sum; }); });
  EXPECT_EQ(sum, 64);
  const auto fail = [](size_t i) {
    if (i == 3) throw ReadError("no");
  };
  EXPECT_THROW(pool.ParallelFor(8, fail), ReadError);
}

}  // namespace
}  // namespace trainrules::testing
