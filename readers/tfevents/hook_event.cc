#include "readers/tfevents/hook_event.h"

#include <algorithm>
#include <array>

#include "readers/tfevents/fields.h"
#include "readers/tfevents/framing.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfevents {
namespace {

namespace own_event {
constexpr uint32_t kHeader = 1;
constexpr uint32_t kMode = 2;
constexpr uint32_t kModeStep = 3;
constexpr uint32_t kLostSaves = 4;
constexpr uint32_t kEnd = 5;
}  // namespace own_event

namespace header {
constexpr uint32_t kVersion = 1;
constexpr uint32_t kWorker = 2;
constexpr uint32_t kRank = 3;
constexpr uint32_t kWorkers = 4;
}  // namespace header

namespace own_value {
constexpr uint32_t kName = 1;
constexpr uint32_t kCollection = 2;
constexpr uint32_t kNumber = 3;
constexpr uint32_t kOutline = 4;
constexpr uint32_t kStatistics = 5;
constexpr uint32_t kUnits = 6;
constexpr uint32_t kOrigin = 7;
constexpr uint32_t kOneElement = 8;
}  // namespace own_value

namespace units {
constexpr uint32_t kLow = 1;
constexpr uint32_t kHigh = 2;
constexpr uint32_t kShares = 3;
}  // namespace units

namespace origin {
constexpr uint32_t kOpType = 1;
constexpr uint32_t kOpName = 2;
constexpr uint32_t kDevice = 3;
constexpr uint32_t kFrame = 4;
}  // namespace origin

namespace frame {
constexpr uint32_t kPath = 1;
constexpr uint32_t kLine = 2;
constexpr uint32_t kFunction = 3;
constexpr uint32_t kSourceLine = 4;
}  // namespace frame

constexpr auto kNested = protozero::pbf_wire_type::length_delimited;
constexpr size_t kLongestName = 4096;

using enum Statistic;
constexpr std::array kSavedStatistics = {kNanCount, kInfCount, kZeroCount, kMin,     kMax,
                                         kMean,     kStd,      kL2,        kAbsMean, kAbsMax,
                                         kSum,      kL1,       kFinite,    kHasNan};

template <typename Enum>
Enum TakeEnum(protozero::pbf_reader& message, Enum last) {
  const uint64_t code = message.get_uint64();
  if (code > static_cast<uint64_t>(last)) throw MalformedRecord("it has an unknown mode or end");
  return static_cast<Enum>(code);
}

HookHeader ParseHeader(protozero::pbf_reader message) {
  HookHeader result;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case Varint(header::kVersion):
        result.version = message.get_uint64();
        break;
      case Bytes(header::kWorker):
        result.worker = TakeBytes(message);
        break;
      case Varint(header::kRank):
        result.rank = message.get_uint64();
        break;
      case Varint(header::kWorkers):
        result.workers = message.get_uint64();
        break;
      default:
        message.skip();
    }
  }
  return result;
}

void ParseOwnFields(protozero::pbf_reader message, HookEvent& event) {
  while (message.next()) {
    switch (message.tag_and_type()) {
      case Bytes(own_event::kHeader):
        event.header = ParseHeader(message.get_message());
        break;
      case Varint(own_event::kMode):
        event.mode = TakeEnum(message, Mode::kGlobal);
        break;
      case Varint(own_event::kModeStep):
        event.mode_step = message.get_int64();
        break;
      case Varint(own_event::kLostSaves):
        event.lost_saves = message.get_uint64();
        break;
      case Varint(own_event::kEnd):
        event.end = TakeEnum(message, HookEvent::End::kFailed);
        break;
      default:
        message.skip();
    }
  }
}

StackFrame ParseFrame(protozero::pbf_reader message) {
  StackFrame result;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case Bytes(frame::kPath):
        result.path = TakeBytes(message);
        break;
      case Varint(frame::kLine):
        result.line = message.get_int64();
        break;
      case Bytes(frame::kFunction):
        result.function = TakeBytes(message);
        break;
      case Bytes(frame::kSourceLine):
        result.source_line = TakeBytes(message);
        break;
      default:
        message.skip();
    }
  }
  return result;
}

std::shared_ptr<const Provenance> ParseOrigin(protozero::pbf_reader message) {
  auto stack = std::make_shared<std::vector<StackFrame>>();
  Provenance result{.stack = stack, .is_counted = false};
  while (message.next()) {
    switch (message.tag_and_type()) {
      case Bytes(origin::kOpType):
        result.op_type = TakeBytes(message);
        break;
      case Bytes(origin::kOpName):
        result.op_name = TakeBytes(message);
        break;
      case Bytes(origin::kDevice):
        result.device = TakeBytes(message);
        break;
      case Bytes(origin::kFrame):
        stack->push_back(ParseFrame(message.get_message()));
        break;
      default:
        message.skip();
    }
  }
  return std::make_shared<const Provenance>(std::move(result));
}

template <typename Number>
std::vector<double> Unpack(std::string_view bytes) {
  if (bytes.size() % sizeof(Number) != 0) throw MalformedRecord("a list ends inside a number");
  std::vector<double> numbers;
  numbers.reserve(bytes.size() / sizeof(Number));
  for (; !bytes.empty(); bytes.remove_prefix(sizeof(Number))) {
    const auto number = LoadLittleEndian<Number>(bytes.data());
    numbers.push_back(IsFinite(number) ? number : kUnknown);
  }
  return numbers;
}

void AddUnits(protozero::pbf_reader message, const ElementNeeds& needs, Elements& elements) {
  UnitMeasure measure{.kind = UnitMeasure::Kind::kShare};
  std::string_view shares;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case Fixed64(units::kLow):
        measure.low = message.get_double();
        break;
      case Fixed64(units::kHigh):
        measure.high = message.get_double();
        break;
      case Bytes(units::kShares):
        shares = TakeBytes(message);
        break;
      default:
        message.skip();
    }
  }
  if (std::ranges::find(needs.units, measure) != needs.units.end() &&
      shares.size() / sizeof(float) <= Elements::kMostUnits) {
    elements.units.emplace_back(measure, Unpack<float>(shares));
  }
}

}  // namespace

HookEvent HookEvent::Parse(std::string_view bytes) {
  HookEvent result;
  for (auto message = Message(bytes); message.next();) {
    switch (message.tag_and_type()) {
      case Fixed64(event::kWallTime): {
        const double time = message.get_double();
        result.time = IsFinite(time) ? time : kUnknown;
        break;
      }
      case Varint(event::kStep):
        result.step = message.get_int64();
        break;
      case Bytes(event::kSummary):
        for (auto values = message.get_message(); values.next(summary::kValue, kNested);) {
          result.values.push_back(TakeBytes(values));
        }
        break;
      case Bytes(kHookField):
        ParseOwnFields(message.get_message(), result);
        break;
      default:
        message.skip();
    }
  }
  return result;
}

std::optional<HookHeader> HookHeaderAt(std::string_view head) {
  const auto length = head.size() > kHeaderBytes ? PayloadLength(head.data()) : std::nullopt;
  if (!length) return std::nullopt;
  try {
    return HookEvent::Parse(head.substr(kHeaderBytes, *length)).header;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

HookValue HookValue::Parse(std::string_view bytes) {
  HookValue result;
  for (auto message = Message(bytes); message.next();) {
    switch (message.tag_and_type()) {
      case Bytes(value::kTag):
        result.name = TakeBytes(message);
        break;
      case Bytes(value::kTensor):
        result.elements = TakeBytes(message);
        break;
      case Bytes(kHookField):
        result.own_fields = TakeBytes(message);
        break;
      default:
        message.skip();
    }
  }
  for (auto message = Message(result.own_fields); message.next();) {
    switch (message.tag_and_type()) {
      case Bytes(own_value::kName):
        result.name = TakeBytes(message);
        break;
      case Fixed64(own_value::kNumber):
        result.number = FromData(message.get_double());
        break;
      case Bytes(own_value::kOutline):
        result.outline = TakeBytes(message);
        break;
      case Bytes(own_value::kOneElement):
        result.elements = TakeBytes(message);
        break;
      case Bytes(own_value::kOrigin):
        result.origin = ParseOrigin(message.get_message());
        break;
      default:
        message.skip();
    }
  }
  if (result.name.size() > kLongestName) throw MalformedRecord("a name is longer than 4,096 bytes");
  if (!result.number && !result.elements && !result.outline) {
    throw MalformedRecord("a value holds no number, tensor or statistics");
  }
  return result;
}

std::vector<std::string> HookValue::Collections() const {
  std::vector<std::string> collections;
  for (auto message = Message(own_fields); message.next(own_value::kCollection, kNested);) {
    collections.emplace_back(TakeBytes(message));
  }
  return collections;
}

void HookValue::StoreIn(Tensor& tensor, const ElementNeeds& needs) const {
  Elements saved;
  for (auto message = Message(own_fields); message.next();) {
    if (message.tag_and_type() == Bytes(own_value::kStatistics)) {
      const std::vector<double> figures = Unpack<double>(TakeBytes(message));
      for (size_t i = 0; i < std::min(figures.size(), kSavedStatistics.size()); ++i) {
        tensor[kSavedStatistics.at(i)] = figures[i];
      }
    } else if (message.tag_and_type() == Bytes(own_value::kUnits)) {
      AddUnits(message.get_message(), needs, saved);
    } else {
      message.skip();
    }
  }
  tensor.Derive();
  if (!saved.units.empty()) tensor.elements = std::make_shared<const Elements>(std::move(saved));
}

}  // namespace trainrules::tfevents
