// Files whose headers are corrupt or claim too much.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "readers/checkpoints/blob_scan.h"
#include "readers/io/crc32c.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::HasSubstr;

std::string LittleEndian(uint64_t number) { return {reinterpret_cast<const char*>(&number), 8}; }

std::string Repeated(std::string_view text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string Text(std::string_view text) {
  return fmt::format("\x8C{}{}", static_cast<char>(text.size()), text);
}

std::string Integer(uint64_t number) { return "\x8A\x08" + LittleEndian(number); }

std::string Tuple(const std::vector<uint64_t>& numbers) {
  std::string pickle = "(";
  for (const uint64_t number : numbers) pickle += Integer(number);
  return pickle + "t";
}

// A view of the storage "0", which holds 4,096 bytes.
std::string Tensor(uint64_t offset, const std::vector<uint64_t>& shape,
                   const std::vector<uint64_t>& strides) {
  return "ctorch._utils\n_rebuild_tensor_v2\n((" + Text("storage") + "ctorch\nByteStorage\n" +
         Text("0") + "N" + Integer(4096) + "tQ" + Integer(offset) + Tuple(shape) + Tuple(strides) +
         "tR";
}

std::string LegacyFile(const std::string& tree, bool with_storage = true) {
  const std::string start = "\x80\x02\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19.N.N." + tree;
  if (!with_storage) return start + ".].";
  return start + ".]" + Text("0") + "a." + LittleEndian(4096) + std::string(4096, '\2');
}

std::string Safetensors(const std::string& header) {
  return LittleEndian(header.size()) + header + std::string(8, '\0');
}

std::string DumpOf(const std::string& bytes) {
  const TempDir dir;
  return DumpWhen(dir.Write("model.pt", bytes), {});
}

TEST(CheckpointLimits, ZeroStridesCostNoWork) {
  const Json line = Json::Parse(DumpOf(LegacyFile(Tensor(1, {1ULL << 40, 4}, {0, 2}))));
  EXPECT_EQ(line["count"].number(), 0x1p42);
  EXPECT_EQ(line["l2"].number(), 0x1p22);
}

TEST(CheckpointLimits, ViewsMustLieInsideTheirStorage) {
  EXPECT_THAT(DumpOf(LegacyFile(Tensor(4094, {2}, {1}))), HasSubstr("\"count\": 2,"));
  for (const std::string& tensor : {Tensor(4095, {2}, {1}), Tensor(1ULL << 50, {}, {}),
                                    Tensor(0, {5}, {1ULL << 62}), Tensor(0, {65, 64}, {64, 1})}) {
    EXPECT_THAT(DumpOf(LegacyFile(tensor)), HasSubstr("reaches past the 4096 bytes"));
  }
  for (const std::string& tensor : {Tensor(0, {1ULL << 40, 1ULL << 40}, {0, 0}),
                                    Tensor(0, {2}, {~0ULL}), Tensor(0, {2, 2}, {1})}) {
    EXPECT_THAT(DumpOf(LegacyFile(tensor)), HasSubstr("impossible"));
  }
  EXPECT_THAT(DumpOf(LegacyFile(Tensor(0, {999, 999, 999, 999}, {1, 1, 1, 1}))),
              HasSubstr("cover their storage over 32 times"));
}

TEST(CheckpointLimits, CyclesAndSharedContainersAreEnteredOnce) {
  const std::string cycle = "]q\1h\1a" + Tensor(0, {3}, {1}) + "a";
  EXPECT_EQ(Json::ParseLines(DumpOf(LegacyFile(cycle))).size(), 1);
  // Each level holds the one below it twice.
  const std::string doubling = Tensor(0, {3}, {1}) + Repeated("2\x86", 100);
  EXPECT_EQ(Json::ParseLines(DumpOf(LegacyFile(doubling))).size(), 2);
}

TEST(CheckpointLimits, PicklesAreBounded) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"]" + Repeated("\x85", 100'000), "nested over 500 deep"},
      {"Nr\xFF\xFF\xFF\xFF", "has a memo of over"},
      {"\x8D" + LittleEndian(~0ULL), "cut off in its pickle"},
      {Repeated("N0", 5'000'001), "over 10,000,000 operations"},
      {"h\7", "refers to a value that it does not hold"},
      {"NNa", "no container"},
      {"\xFF", "unknown opcode 0xFF"},
  };
  for (const auto& [tree, cause] : cases) {
    EXPECT_THAT(DumpOf(LegacyFile(tree, /*with_storage=*/false)), HasSubstr(cause));
  }
}

TEST(CheckpointLimits, SafetensorsHeadersAreChecked) {
  const auto entry = [](std::string_view name, std::string_view shape, std::string_view range) {
    return fmt::format(R"("{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{}]}})", name, shape,
                       range);
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {entry("a", "3", "0,8"), "does not fit its 8 bytes"},
      {entry("a", "4294967296,4294967296", "0,0"), "does not fit"},
      {entry("a", "-2", "0,8"), "no valid dtype, shape"},
      {entry("a", "1000000000000", "0,4000000000000"), "cut off"},
      {entry("a", "2", "0,8") + "," + entry("b", "1", "4,8"), "overlap"},
      {R"("a":{"dtype":"F8_E8M0","shape":[8],"data_offsets":[0,8]})", "'a' has dtype F8_E8M0"},
      {R"("a":)", "not JSON"},
  };
  for (const auto& [entries, cause] : cases) {
    EXPECT_THAT(DumpOf(Safetensors("{" + entries + "}")), HasSubstr(cause));
  }
  EXPECT_THAT(DumpOf(LittleEndian(1U << 31) + "{\"a\""), HasSubstr("the limit is 100 MB"));
}

TEST(CheckpointLimits, RandomDamageEndsInAResultOrAReadError) {
  std::mt19937_64 random(1);
  const TempDir dir;
  ThreadPool pool(1);
  for (const char* name : {"zip.pt", "legacy.pt", "safe.safetensors", "deflated.npz", "stored.npz",
                           "repacked.pt", "lone.big.npy"}) {
    const std::string whole = ReadFile(ProjectPath("tests/fixtures/checkpoints/values/") + name);
    int read = 0;
    int refused = 0;
    for (int trial = 0; trial < 400; ++trial) {
      std::string bytes = whole;
      for (int i = 0; i <= trial % 8; ++i)
        bytes[random() % bytes.size()] = static_cast<char>(random());
      const auto file = LocalStorage().Open(dir.Write("file", bytes));
      try {
        const checkpoints::Contents contents = checkpoints::ListContents(*file);
        for (const checkpoints::SavedTensor& tensor : contents.tensors) {
          checkpoints::ScanBlob(*file, contents.blobs.at(tensor.blob), std::array{&tensor}, pool);
        }
        ++read;
      } catch (const ReadError&) {
        ++refused;
      }
    }
    EXPECT_GT(read, 0) << name;
    EXPECT_GT(refused, 0) << name;
  }
}

TEST(CheckpointLimits, LargeBlobsAreSwappedAndCheckedInPieces) {
  EXPECT_EQ(ZipCrc("123456789"), 0xCBF43926U);
  // Big-endian 1 and 3, by turns.
  const std::string bytes = "head" + Repeated({"\0\1\0\3", 4}, 700'001);
  const TempDir dir;
  const auto file = LocalStorage().Open(dir.Write("file", bytes));
  checkpoints::Blob blob{{0, bytes.size()}, bytes.size(), false, ZipCrc(bytes)};
  const checkpoints::SavedTensor whole{"", DType::kInt16, {1'400'002}, {}, 0, 4, std::endian::big};
  const checkpoints::SavedTensor odd{"", DType::kInt16, {700'001}, {2}, 0, 6, std::endian::big};
  ThreadPool pool(3);
  const auto scans = checkpoints::ScanBlob(*file, blob, std::array{&whole, &odd}, pool);
  EXPECT_NEAR(static_cast<double>(scans[0].moments.mean), 2, 1e-9);
  EXPECT_EQ(scans[1].moments.count(), 700'001);
  EXPECT_EQ(scans[1].moments.min, 3);

  blob.crc = *blob.crc + 1;
  for (const auto* tensor : {&whole, &odd}) {
    EXPECT_THAT(checkpoints::ScanBlob(*file, blob, std::array{tensor}, pool)[0].reason,
                HasSubstr("checksum"));
  }
}

}  // namespace
}  // namespace trainrules::testing
