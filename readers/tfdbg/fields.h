#pragma once

#include <cstdint>

#include "readers/tfevents/fields.h"
#include "readers/tfevents/wire.h"

// Field numbers of TensorFlow's DebugEvent and the messages in it.
namespace trainrules::tfdbg {

using tfevents::Bytes;
using tfevents::Fixed64;
using tfevents::Message;
using tfevents::TakeBytes;
using tfevents::Varint;

namespace event {
inline constexpr uint32_t kWallTime = 1;
inline constexpr uint32_t kMetadata = 3;
inline constexpr uint32_t kSourceFile = 4;
inline constexpr uint32_t kStackFrame = 6;
inline constexpr uint32_t kOpCreation = 7;
inline constexpr uint32_t kExecution = 9;
inline constexpr uint32_t kGraphTrace = 10;
inline constexpr uint32_t kDevice = 12;
}  // namespace event

namespace metadata {
inline constexpr uint32_t kRunId = 3;
}  // namespace metadata

namespace source_file {
inline constexpr uint32_t kPath = 1;
inline constexpr uint32_t kLines = 3;
}  // namespace source_file

namespace frame {
inline constexpr uint32_t kId = 1;
inline constexpr uint32_t kPlace = 2;
inline constexpr uint32_t kFileIndex = 1;
inline constexpr uint32_t kLine = 2;
inline constexpr uint32_t kFunction = 4;
}  // namespace frame

namespace code_location {
inline constexpr uint32_t kFrameIds = 2;
}  // namespace code_location

namespace op_creation {
inline constexpr uint32_t kOpType = 1;
inline constexpr uint32_t kOpName = 2;
inline constexpr uint32_t kGraphName = 3;
inline constexpr uint32_t kGraphId = 4;
inline constexpr uint32_t kCodeLocation = 8;
}  // namespace op_creation

namespace device {
inline constexpr uint32_t kName = 1;
inline constexpr uint32_t kId = 2;
}  // namespace device

namespace execution {
inline constexpr uint32_t kOpType = 1;
inline constexpr uint32_t kOutputCount = 2;
inline constexpr uint32_t kMode = 6;
inline constexpr uint32_t kTensors = 7;
inline constexpr uint32_t kCodeLocation = 8;
inline constexpr uint32_t kDeviceIds = 9;
}  // namespace execution

namespace trace {
inline constexpr uint32_t kGraphId = 1;
inline constexpr uint32_t kOpName = 2;
inline constexpr uint32_t kOutput = 3;
inline constexpr uint32_t kMode = 4;
inline constexpr uint32_t kTensor = 5;
inline constexpr uint32_t kDevice = 6;
}  // namespace trace

}  // namespace trainrules::tfdbg
