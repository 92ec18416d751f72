#pragma once

#include <cstdint>

// Field numbers of the protobuf messages in event files.
namespace trainrules::tfevents {

namespace event {
inline constexpr uint32_t kWallTime = 1;
inline constexpr uint32_t kStep = 2;
inline constexpr uint32_t kGraph = 4;
inline constexpr uint32_t kSummary = 5;
inline constexpr uint32_t kRunMetadata = 8;
}  // namespace event

namespace summary {
inline constexpr uint32_t kValue = 1;
}  // namespace summary

namespace value {
inline constexpr uint32_t kTag = 1;
inline constexpr uint32_t kSimpleValue = 2;
inline constexpr uint32_t kHistogram = 5;
inline constexpr uint32_t kNodeName = 7;
inline constexpr uint32_t kTensor = 8;
inline constexpr uint32_t kMetadata = 9;
}  // namespace value

namespace metadata {
inline constexpr uint32_t kPluginData = 1;
inline constexpr uint32_t kPluginName = 1;
inline constexpr uint32_t kPluginContent = 2;
}  // namespace metadata

namespace histogram {
inline constexpr uint32_t kMin = 1;
inline constexpr uint32_t kMax = 2;
inline constexpr uint32_t kCount = 3;
inline constexpr uint32_t kSum = 4;
inline constexpr uint32_t kSumOfSquares = 5;
inline constexpr uint32_t kRightEdges = 6;
inline constexpr uint32_t kCounts = 7;
}  // namespace histogram

namespace tensor {
inline constexpr uint32_t kDType = 1;
inline constexpr uint32_t kShape = 2;
inline constexpr uint32_t kContent = 4;
inline constexpr uint32_t kFloats = 5;
inline constexpr uint32_t kDoubles = 6;
inline constexpr uint32_t kInts = 7;
inline constexpr uint32_t kStrings = 8;
inline constexpr uint32_t kInt64s = 10;
inline constexpr uint32_t kBools = 11;
inline constexpr uint32_t kHalves = 13;
inline constexpr uint32_t kUint32s = 16;
inline constexpr uint32_t kUint64s = 17;
inline constexpr uint32_t kFloat8s = 18;

inline constexpr uint32_t kShapeDim = 2;
inline constexpr uint32_t kDimSize = 1;
}  // namespace tensor

// Never in a file. In a LargeRecord's outline, field kLeftInFile + n says where field n lies.
inline constexpr uint32_t kLeftInFile = 1000;

// A field's key on the wire, for switching on number and wire type at once.
constexpr uint32_t Varint(uint32_t field) { return field << 3; }
constexpr uint32_t Fixed64(uint32_t field) { return field << 3 | 1; }
constexpr uint32_t Bytes(uint32_t field) { return field << 3 | 2; }
constexpr uint32_t Fixed32(uint32_t field) { return field << 3 | 5; }

}  // namespace trainrules::tfevents
