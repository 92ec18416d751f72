#include <fmt/core.h>

#include <deque>

#include "readers/profiles/chrome_trace.h"
#include "readers/tf_profile/event_files.h"
#include "readers/tf_profile/fields.h"
#include "readers/tf_profile/message_file.h"

namespace trainrules::tf_profile {
namespace {

// Both kinds of trace name their processes and threads before the first event.
class LineNames {
 public:
  void NameProcess(std::string_view process, std::string name) {
    At(process, "") = std::move(name);
  }
  void NameThread(std::string_view process, std::string_view thread, std::string name) {
    At(process, thread) = std::move(name);
  }

  Line LineOf(std::string_view process, std::string_view thread) {
    return Line::Named(At(process, ""), At(process, thread), fmt::format("{}/{}", process, thread));
  }

 private:
  std::string& At(std::string_view process, std::string_view thread) {
    const uint32_t number = keys_.Number(fmt::format("{}/{}", process, thread));
    if (number == names_.size()) names_.emplace_back();
    return names_[number];
  }

  profiles::Dictionary keys_{"threads", UINT16_MAX};
  std::deque<std::string> names_;
};

class JsonTraceHandler : public profiles::TraceHandler {
 public:
  explicit JsonTraceHandler(Capture& capture) : capture_(capture) {}

  void OnEvent(const profiles::TraceEvent& event) override {
    if (event.phase == "M" && event.name == "process_name") {
      names_.NameProcess(event.process, event.Arg("name").Decoded());
    } else if (event.phase == "M" && event.name == "thread_name") {
      names_.NameThread(event.process, event.thread, event.Arg("name").Decoded());
    } else if (event.phase == "X") {
      Details details;
      for (const profiles::JsonMember& arg : event.args) {
        SetDetail(DetailNamed(arg.key), arg.value.text, std::nullopt, details);
      }
      capture_.Add(names_.LineOf(event.process, event.thread), event.period(), event.name, details);
    }
  }

  void Finish(bool is_whole, Batch& /*batch*/) override {
    capture_.is_read = true;
    capture_.is_whole = is_whole;
  }

 private:
  Capture& capture_;
  LineNames names_;
};

// The numbers of the fields that are read.
enum : uint32_t { kTraceDevice = 1, kTraceEvent = 4 };
enum : uint32_t { kName = 1, kDeviceResource = 3 };
enum : uint32_t { kEventDevice = 1, kEventResource = 2, kEventName = 3 };
enum : uint32_t { kEventStart = 9, kEventLength = 10, kEventArg = 11 };
enum : uint32_t { kMapKey = 1, kMapValue = 2 };

class BinaryTraceReader : public Reader {
 public:
  BinaryTraceReader(const std::filesystem::path& path, const Storage& storage, Capture& capture)
      : file_(path, storage), capture_(capture) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    const Progress progress =
        file_.Read(budget, batch, [&](uint32_t field, std::string_view bytes) {
          if (field == kTraceDevice) AddDevice(bytes);
          if (field == kTraceEvent) AddEvent(bytes);
        });
    capture_.is_read = progress == Progress::kDone;
    capture_.is_whole = file_.is_whole();
    return progress;
  }

 private:
  static std::string IdIn(std::string_view message, uint32_t field) {
    return std::to_string(FieldOf(message, field).integer);
  }

  void AddDevice(std::string_view entry) {
    const std::string id = IdIn(entry, kMapKey);
    ForEachField(FieldOf(entry, kMapValue).bytes, [&](const Field& field) {
      if (field.number == kName) names_.NameProcess(id, std::string(field.bytes));
      if (field.number != kDeviceResource) return;
      const std::string_view resource = FieldOf(field.bytes, kMapValue).bytes;
      names_.NameThread(id, IdIn(field.bytes, kMapKey),
                        std::string(FieldOf(resource, kName).bytes));
    });
  }

  void AddEvent(std::string_view event) {
    Details details;
    ForEachField(event, [&](const Field& field) {
      if (field.number != kEventArg) return;
      SetDetail(DetailNamed(FieldOf(field.bytes, kMapKey).bytes),
                FieldOf(field.bytes, kMapValue).bytes, std::nullopt, details);
    });
    const std::optional<Period> period =
        PeriodOf(0, FieldOf(event, kEventStart).integer, FieldOf(event, kEventLength).integer);
    if (!period) throw protozero::invalid_length_exception();
    capture_.Add(names_.LineOf(IdIn(event, kEventDevice), IdIn(event, kEventResource)), *period,
                 FieldOf(event, kEventName).bytes, details);
  }

  MessageFile file_;
  Capture& capture_;
  LineNames names_;
};

}  // namespace

std::unique_ptr<Reader> ReadJsonTrace(const std::filesystem::path& path, const Storage& storage,
                                      Capture& capture) {
  return profiles::ReadChromeTrace(path, storage, std::make_unique<JsonTraceHandler>(capture));
}

bool StartsLikeBinaryTrace(std::string_view head) {
  return head.starts_with('\x0A') && (head.find("/host:") != std::string_view::npos ||
                                      head.find("/device:") != std::string_view::npos);
}

std::unique_ptr<Reader> ReadBinaryTrace(const std::filesystem::path& path, const Storage& storage,
                                        Capture& capture) {
  return std::make_unique<BinaryTraceReader>(path, storage, capture);
}

}  // namespace trainrules::tf_profile
