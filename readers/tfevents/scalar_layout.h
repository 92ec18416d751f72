#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "model/unknown.h"
#include "readers/tfevents/fields.h"
#include "readers/tfevents/framing.h"
#include "readers/tfevents/wire.h"

namespace trainrules::tfevents {

// The bytes that the events of one float32 scalar share: all but the time, step and value. Most of
// a log repeats them, and comparing is several times quicker than decoding.
class ScalarLayout {
 public:
  struct Reading {
    double time = 0;
    int64_t step = 0;
    double value = 0;
  };

  // From an event that was decoded to one value, whose four bytes lie at `value` within it. Learns
  // nothing if the event has more than a time, a step and a summary, in that order.
  void Learn(std::string_view event, const char* value) {
    Reading ignored;
    if (!TakeTimeAndStep(event, ignored)) return;
    auto message = Message(event);
    if (!message.next() || message.tag_and_type() != Bytes(event::kSummary)) return;
    message.skip();
    if (message.next()) return;
    summary_ = event;
    value_at_ = static_cast<size_t>(value - event.data());
  }

  void Forget() { summary_.clear(); }

  // Returns whether the event has this layout, and only then is `reading` whole.
  bool Read(std::string_view event, Reading& reading) const {
    const std::string_view summary = summary_;
    if (summary.empty() || !TakeTimeAndStep(event, reading) || event.size() != summary.size()) {
      return false;
    }
    reading.value = FromData(LoadLittleEndian<float>(&event[value_at_]));
    const size_t after = value_at_ + sizeof(float);
    return std::memcmp(event.data(), summary.data(), value_at_) == 0 &&
           (after == summary.size() || event.substr(after) == summary.substr(after));
  }

 private:
  static bool TakeTimeAndStep(std::string_view& event, Reading& reading) {
    constexpr size_t kTimeBytes = 1 + sizeof(double);
    if (event.size() <= kTimeBytes || event[0] != Fixed64(event::kWallTime)) return false;
    const auto time = LoadLittleEndian<double>(&event[1]);
    reading = {.time = IsFinite(time) ? time : kUnknown};
    event.remove_prefix(kTimeBytes);
    if (event[0] != Varint(event::kStep)) return true;  // Step 0 is not written.
    // A negative step takes ten bytes, and is left to the decoder.
    for (size_t i = 1; i < event.size() && i < 10; ++i) {
      reading.step |= static_cast<int64_t>(event[i] & 0x7F) << (7 * (i - 1));
      if ((event[i] & 0x80) != 0) continue;
      event.remove_prefix(i + 1);
      return true;
    }
    return false;
  }

  std::string summary_;  // Empty if no layout is known.
  size_t value_at_ = 0;
};

}  // namespace trainrules::tfevents
