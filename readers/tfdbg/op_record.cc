#include "readers/tfdbg/op_record.h"

#include <algorithm>

#include "readers/tfdbg/fields.h"

namespace trainrules::tfdbg {
namespace {

void ParseExecution(std::string_view bytes, OpRecord& record) {
  record.kind = OpRecord::Kind::kEager;
  for (auto message = Message(bytes); message.next();) {
    switch (message.tag_and_type()) {
      case Bytes(execution::kOpType):
        record.op_type = TakeBytes(message);
        break;
      case Varint(execution::kOutputCount):
        record.output_count = message.get_uint64();
        break;
      case Varint(execution::kMode):
        record.mode = message.get_uint64();
        break;
      case Bytes(execution::kTensors):
        record.tensors.push_back(TakeBytes(message));
        break;
      case Bytes(execution::kCodeLocation):
        record.code_location = TakeBytes(message);
        break;
      case Bytes(execution::kDeviceIds):
        for (const int32_t id : message.get_packed_int32()) record.device_ids.push_back(id);
        break;
      case Varint(execution::kDeviceIds):
        record.device_ids.push_back(message.get_int32());
        break;
      default:
        message.skip();
    }
  }
  record.output_count = std::max<uint64_t>(record.output_count, record.tensors.size());
  if (record.output_count > OpRecord::kMostOutputs) {
    throw tfevents::MalformedRecord("an operation has over 65,536 outputs");
  }
}

void ParseTrace(std::string_view bytes, OpRecord& record) {
  record.kind = OpRecord::Kind::kGraph;
  for (auto message = Message(bytes); message.next();) {
    switch (message.tag_and_type()) {
      case Bytes(trace::kGraphId):
        record.graph_id = TakeBytes(message);
        break;
      case Bytes(trace::kOpName):
        record.op_name = TakeBytes(message);
        break;
      case Varint(trace::kOutput):
        record.output = message.get_int32();
        break;
      case Varint(trace::kMode):
        record.mode = message.get_uint64();
        break;
      case Bytes(trace::kTensor):
        record.tensors = {TakeBytes(message)};
        break;
      case Bytes(trace::kDevice):
        record.device = TakeBytes(message);
        break;
      default:
        message.skip();
    }
  }
}

}  // namespace

OpRecord OpRecord::Parse(std::string_view debug_event) {
  OpRecord record;
  for (auto message = Message(debug_event); message.next();) {
    switch (message.tag_and_type()) {
      case Fixed64(event::kWallTime):
        record.time = message.get_double();
        if (!IsFinite(record.time)) record.time = kUnknown;
        break;
      case Bytes(event::kExecution):
        ParseExecution(TakeBytes(message), record);
        break;
      case Bytes(event::kGraphTrace):
        ParseTrace(TakeBytes(message), record);
        break;
      default:
        message.skip();
    }
  }
  return record;
}

}  // namespace trainrules::tfdbg
