#include "readers/checkpoints/pickle.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/format.h"
#include "readers/checkpoints/contents.h"

namespace trainrules::checkpoints {
namespace {

using Type = Pickle::Type;
using Value = Pickle::Value;

// A tensor takes about 30 operations and 10 objects.
constexpr uint64_t kMostOperations = 10'000'000;
constexpr size_t kMostObjects = 2'000'000;
// Longer text is data, and no name.
constexpr uint64_t kMostTextBytes = 1024;
constexpr uint64_t kMostTextBytesInAll = 64 << 20;

// As Python's pickletools names them.
enum Opcode : uint8_t {
  kMark = '(',
  kStop = '.',
  kPop = '0',
  kPopMark = '1',
  kDup = '2',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kEmptyList = ']',
  kEmptyTuple = ')',
  kProto = 0x80,
  kNewObj = 0x81,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8A,
  kLong4 = 0x8B,
  kShortBinUnicode = 0x8C,
  kBinUnicode8 = 0x8D,
  kBinBytes8 = 0x8E,
  kEmptySet = 0x8F,
  kAddItems = 0x90,
  kFrozenSet = 0x91,
  kNewObjEx = 0x92,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
  kByteArray8 = 0x96,
};

class Cursor {
 public:
  Cursor(const ByteSource& file, Extent extent)
      : file_(file), offset_(extent.offset), end_(extent.end()) {}

  uint64_t offset() const { return offset_; }

  void Skip(uint64_t length) {
    if (length > end_ - offset_) FailCutOff("its pickle");
    offset_ += length;
  }

  // Valid until the next call.
  std::string_view Take(uint64_t length) {
    constexpr uint64_t kBufferBytes = 64 << 10;
    const uint64_t start = offset_;
    Skip(length);
    if (offset_ > buffer_offset_ + buffer_.size() || buffer_.empty()) {
      buffer_ = file_.ReadString(start, std::min(kBufferBytes, end_ - start));
      buffer_offset_ = start;
    }
    return std::string_view(buffer_).substr(start - buffer_offset_, length);
  }

  uint64_t Number(size_t width) { return NumberAt(Take(width), 0, width); }

 private:
  const ByteSource& file_;
  uint64_t offset_;
  uint64_t end_;
  std::string buffer_;
  uint64_t buffer_offset_ = 0;
};

class Interpreter {
 public:
  Interpreter(const ByteSource& file, Extent extent) : in_(file, extent) {}

  Pickle Run() {
    for (uint64_t count = 0; count < kMostOperations; ++count) {
      const auto opcode = static_cast<Opcode>(in_.Number(1));
      if (opcode == kStop) {
        pickle_.root = Pop();
        pickle_.end = in_.offset();
        return std::move(pickle_);
      }
      if (!PushConstant(opcode) && !FillContainer(opcode) && !MakeObject(opcode) &&
          !Rearrange(opcode)) {
        Fail(fmt::format("has the unknown opcode 0x{:02X}", static_cast<int>(opcode)));
      }
    }
    Fail("has over " + FormatCount(kMostOperations, "operation"));
  }

 private:
  // Each of these four returns whether the opcode is one of its own.
  bool PushConstant(Opcode opcode) {
    switch (opcode) {
      case kNone:
      case kNewTrue:
      case kNewFalse:
        return Push({});
      case kBinFloat:
        return PushOpaque(8);
      case kBinInt1:
        return Push({Type::kInteger, static_cast<int64_t>(in_.Number(1))});
      case kBinInt2:
        return Push({Type::kInteger, static_cast<int64_t>(in_.Number(2))});
      case kBinInt:
        return PushSigned(4);
      case kLong1:
        return PushSigned(in_.Number(1));
      case kLong4:
        return PushSigned(in_.Number(4));
      case kShortBinString:
      case kShortBinUnicode:
        return PushText(in_.Number(1));
      case kBinString:
      case kBinUnicode:
        return PushText(in_.Number(4));
      case kBinUnicode8:
        return PushText(in_.Number(8));
      case kShortBinBytes:
        return PushOpaque(in_.Number(1));
      case kBinBytes:
        return PushOpaque(in_.Number(4));
      case kBinBytes8:
      case kByteArray8:
        return PushOpaque(in_.Number(8));
      default:
        return false;
    }
  }

  bool FillContainer(Opcode opcode) {
    switch (opcode) {
      case kEmptyDict:
      case kEmptyList:
      case kEmptySet:
      case kEmptyTuple:
        return PushNode(Type::kContainer, {});
      case kTuple1:
      case kTuple2:
      case kTuple3:
        return PushNode(Type::kContainer, {.items = PopLast(opcode - kTuple1 + 1)});
      case kTuple:
      case kFrozenSet:
        return PushNode(Type::kContainer, {.items = PopToMark()});
      case kAppend:
        return AddItems(PopLast(1));
      case kAppends:
      case kAddItems:
        return AddItems(PopToMark());
      case kSetItem:
        return AddEntries(PopLast(2));
      case kSetItems:
        return AddEntries(PopToMark());
      default:
        return false;
    }
  }

  bool MakeObject(Opcode opcode) {
    switch (opcode) {
      case kGlobal: {
        const std::string module = TakeLine();
        return PushGlobal(module, TakeLine());
      }
      case kStackGlobal: {
        const std::vector<Value> names = PopLast(2);
        return PushGlobal(pickle_.TextOf(names[0]), pickle_.TextOf(names[1]));
      }
      case kReduce:
      case kNewObj:
      case kNewObjEx: {
        const std::vector<Value> call = PopLast(opcode == kNewObjEx ? 3 : 2);
        return PushNode(Type::kObject, {.callable = call[0], .arguments = call[1]});
      }
      case kBinPersId:
        return PushNode(Type::kPersistentId, {.arguments = Pop()});
      case kBuild: {
        const Value state = Pop();
        TopNode().state = state;
        return true;
      }
      default:
        return false;
    }
  }

  bool Rearrange(Opcode opcode) {
    switch (opcode) {
      case kProto:
        in_.Skip(1);
        return true;
      case kFrame:
        in_.Skip(8);
        return true;
      case kMark:
        marks_.push_back(stack_.size());
        return true;
      case kPop:
        Pop();
        return true;
      case kPopMark:
        PopToMark();
        return true;
      case kDup:
        return Push(Top());
      case kBinPut:
        return Remember(in_.Number(1));
      case kLongBinPut:
        return Remember(in_.Number(4));
      case kMemoize:
        return Remember(memo_.size());
      case kBinGet:
        return Recall(in_.Number(1));
      case kLongBinGet:
        return Recall(in_.Number(4));
      default:
        return false;
    }
  }

  bool Push(Value value) {
    stack_.push_back(value);
    return true;
  }

  bool PushOpaque(uint64_t length) {
    in_.Skip(length);
    return Push({});
  }

  bool PushSigned(uint64_t width) {
    if (width > 8) return PushOpaque(width);
    const uint64_t sign = width == 0 ? 0 : uint64_t{1} << (8 * width - 1);
    return Push({Type::kInteger, static_cast<int64_t>((in_.Number(width) ^ sign) - sign)});
  }

  bool PushText(uint64_t length) {
    if (length > kMostTextBytes) return PushOpaque(length);
    return PushString(Type::kText, std::string(in_.Take(length)));
  }

  bool PushGlobal(std::string_view module, std::string_view name) {
    return PushString(Type::kGlobal, fmt::format("{}.{}", module, name));
  }

  bool PushString(Type type, std::string text) {
    CheckObjectCount();
    text_bytes_ += text.size();
    if (text_bytes_ > kMostTextBytesInAll) Fail("has over 64 MiB of names");
    pickle_.texts.push_back(std::move(text));
    return Push({type, static_cast<int64_t>(pickle_.texts.size() - 1)});
  }

  bool PushNode(Type type, Pickle::Node node) {
    CheckObjectCount();
    pickle_.nodes.push_back(std::move(node));
    return Push({type, static_cast<int64_t>(pickle_.nodes.size() - 1)});
  }

  void CheckObjectCount() const {
    if (pickle_.nodes.size() + pickle_.texts.size() >= kMostObjects) {
      Fail("has over " + FormatCount(kMostObjects, "object"));
    }
  }

  bool AddItems(const std::vector<Value>& values) {
    std::vector<Value>& items = TopNode().items;
    items.insert(items.end(), values.begin(), values.end());
    return true;
  }

  bool AddEntries(const std::vector<Value>& values) {
    if (values.size() % 2 != 0) Fail("has a key without a value");
    auto& entries = TopNode().entries;
    for (size_t i = 0; i < values.size(); i += 2) entries.emplace_back(values[i], values[i + 1]);
    return true;
  }

  bool Remember(uint64_t slot) {
    if (slot > kMostObjects) Fail("has a memo of over " + FormatCount(kMostObjects, "object"));
    if (slot >= memo_.size()) memo_.resize(slot + 1);
    memo_[slot] = Top();
    return true;
  }

  bool Recall(uint64_t slot) {
    if (slot >= memo_.size()) Fail("refers to a value that it does not hold");
    return Push(memo_[slot]);
  }

  std::string TakeLine() {
    std::string line;
    for (char c = in_.Take(1)[0]; c != '\n'; c = in_.Take(1)[0]) {
      if (line.size() == kMostTextBytes) Fail("has a name without an end");
      line += c;
    }
    return line;
  }

  Value Top() const {
    if (stack_.empty()) Fail("uses a value that is not there");
    return stack_.back();
  }

  Pickle::Node& TopNode() {
    const Value top = Top();
    if (top.type < Type::kContainer) Fail("fills a value that is no container");
    return pickle_.nodes[static_cast<size_t>(top.number)];
  }

  Value Pop() {
    const Value top = Top();
    stack_.pop_back();
    return top;
  }

  std::vector<Value> PopLast(size_t count) {
    if (count > stack_.size()) Fail("uses a value that is not there");
    std::vector<Value> values(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return values;
  }

  std::vector<Value> PopToMark() {
    if (marks_.empty() || marks_.back() > stack_.size()) Fail("ends a list that it did not start");
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return PopLast(count);
  }

  [[noreturn]] void Fail(const std::string& fault) const {
    throw ReadError(fmt::format("the pickle {}, before byte {}", fault, in_.offset()));
  }

  Cursor in_;
  Pickle pickle_;
  std::vector<Value> stack_;
  std::vector<size_t> marks_;
  std::vector<Value> memo_;
  uint64_t text_bytes_ = 0;
};

}  // namespace

std::string_view Pickle::TextOf(Value value) const {
  if (value.type != Type::kText && value.type != Type::kGlobal) return {};
  return texts[static_cast<size_t>(value.number)];
}

const Pickle::Node& Pickle::NodeOf(Value value) const {
  static const Node empty;
  return value.type < Type::kContainer ? empty : nodes[static_cast<size_t>(value.number)];
}

Pickle ReadPickle(const ByteSource& file, Extent extent) { return Interpreter(file, extent).Run(); }

}  // namespace trainrules::checkpoints
