#include <fmt/core.h>

#include <unordered_map>

#include "model/format.h"
#include "readers/tf_profile/event_files.h"
#include "readers/tf_profile/fields.h"
#include "readers/tf_profile/message_file.h"

namespace trainrules::tf_profile {
namespace {

// The numbers of the fields that are read.
enum : uint32_t { kSpacePlane = 1, kSpaceError = 2, kSpaceWarning = 3, kSpaceHost = 4 };
enum : uint32_t { kPlaneName = 2, kPlaneLine = 3, kEventKinds = 4, kStatKinds = 5, kPlaneStat = 6 };
enum : uint32_t { kLineName = 2, kLineStart = 3, kLineEvent = 4 };
enum : uint32_t { kEventKind = 1, kEventOffset = 2, kEventLength = 3, kEventStat = 4 };
enum : uint32_t { kKindName = 2, kKindStat = 5 };
enum : uint32_t { kStatKind = 1, kUnsigned = 3, kSigned = 4, kText = 5, kReference = 7 };
enum : uint32_t { kMapKey = 1, kMapValue = 2 };

// Its tables come after the lines that refer to them, so they are read first.
class Plane {
 public:
  explicit Plane(std::string_view bytes) : bytes_(bytes), name_(FieldOf(bytes, kPlaneName).bytes) {
    ForEachEntry(kStatKinds, [&](int64_t id, std::string_view kind) {
      const std::string_view name = FieldOf(kind, kKindName).bytes;
      stat_kinds_[id] = {name, DetailNamed(name)};
    });
    ForEachEntry(kEventKinds, [&](int64_t id, std::string_view kind) {
      EventKind& known = event_kinds_[id];
      ForEachField(kind, [&](const Field& field) {
        if (field.number == kKindName) known.name = field.bytes;
        if (field.number == kKindStat) AddDetail(field.bytes, known.details);
      });
    });
  }

  // Returns how many events made no sense.
  uint64_t AddTo(Capture& capture) const {
    uint64_t broken = 0;
    uint64_t lines = 0;
    ForEachField(bytes_, [&](const Field& field) {
      if (field.number == kPlaneStat) AddPlaneStat(ParseStat(field.bytes), capture);
      if (field.number == kPlaneLine) broken += AddLine(field.bytes, lines++, capture);
    });
    return broken;
  }

 private:
  struct StatKind {
    std::string_view name;
    Detail detail = Detail::kNone;
  };
  struct EventKind {
    std::string_view name;
    Details details;
  };
  struct Stat {
    StatKind kind;
    std::string_view text;
    std::optional<int64_t> number;
  };

  template <typename Visit>
  void ForEachEntry(uint32_t map, const Visit& visit) const {
    ForEachField(bytes_, [&](const Field& entry) {
      if (entry.number != map) return;
      visit(FieldOf(entry.bytes, kMapKey).integer, FieldOf(entry.bytes, kMapValue).bytes);
    });
  }

  StatKind KindOfStat(int64_t id) const {
    const auto found = stat_kinds_.find(id);
    return found == stat_kinds_.end() ? StatKind() : found->second;
  }

  Stat ParseStat(std::string_view bytes) const {
    Stat stat;
    int64_t id = 0;
    ForEachField(bytes, [&](const Field& field) {
      if (field.number == kStatKind) id = field.integer;
      if (field.number == kUnsigned || field.number == kSigned) stat.number = field.integer;
      if (field.number == kText) stat.text = field.bytes;
      if (field.number == kReference) stat.text = KindOfStat(field.integer).name;
    });
    stat.kind = KindOfStat(id);
    return stat;
  }

  void AddDetail(std::string_view bytes, Details& details) const {
    const Stat stat = ParseStat(bytes);
    if (stat.kind.detail != Detail::kNone)
      SetDetail(stat.kind.detail, stat.text, stat.number, details);
  }

  void AddPlaneStat(const Stat& stat, Capture& capture) const {
    if (stat.kind.name == "profile_start_time") capture.timeline.unix_base = stat.number;
    if (stat.kind.name == "gpu_device_name" || stat.kind.name == "device_type_string") {
      capture.timeline.device_models[Line::Named(name_, "", "").track] = stat.text;
    }
  }

  uint64_t AddLine(std::string_view bytes, uint64_t number, Capture& capture) const {
    const Line line =
        Line::Named(name_, FieldOf(bytes, kLineName).bytes, fmt::format("{}/{}", name_, number));
    if (line.kind == Line::Kind::kOther) return 0;
    const Nanos start = FieldOf(bytes, kLineStart).integer;
    uint64_t broken = 0;
    ForEachField(bytes, [&](const Field& field) {
      if (field.number != kLineEvent) return;
      try {
        broken += AddEvent(field.bytes, line, start, capture) ? 0 : 1;
      } catch (const protozero::exception&) {
        ++broken;
      }
    });
    return broken;
  }

  bool AddEvent(std::string_view bytes, const Line& line, Nanos start, Capture& capture) const {
    const auto kind = event_kinds_.find(FieldOf(bytes, kEventKind).integer);
    if (kind == event_kinds_.end()) return false;
    Details details = kind->second.details;
    int64_t offset = 0;
    int64_t length = 0;
    ForEachField(bytes, [&](const Field& field) {
      if (field.number == kEventOffset) offset = field.integer;
      if (field.number == kEventLength) length = field.integer;
      if (field.number == kEventStat) AddDetail(field.bytes, details);
    });
    const std::optional<Period> period = PeriodOf(start, offset, length);
    if (period) capture.Add(line, *period, kind->second.name, details);
    return period.has_value();
  }

  std::string_view bytes_;
  std::string_view name_;
  std::unordered_map<int64_t, StatKind> stat_kinds_;
  std::unordered_map<int64_t, EventKind> event_kinds_;
};

class XSpaceReader : public Reader {
 public:
  XSpaceReader(const std::filesystem::path& path, const Storage& storage, Capture& capture)
      : file_(path, storage), problems_(path), capture_(capture) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    const Progress progress =
        file_.Read(budget, batch, [&](uint32_t field, std::string_view bytes) {
          constexpr size_t kMostRemarks = 20;
          if (field == kSpacePlane) broken_ += Plane(bytes).AddTo(capture_);
          if (field == kSpaceHost && capture_.host.empty()) capture_.host = bytes;
          if ((field == kSpaceError || field == kSpaceWarning) &&
              capture_.remarks.size() < kMostRemarks) {
            capture_.remarks.push_back("The profiler reported: " + std::string(bytes));
          }
        });
    if (progress != Progress::kDone) return progress;
    if (broken_ > 0) {
      problems_.Damage(batch, std::nullopt,
                       "skipped " + FormatCount(broken_, "event") + " that could not be read");
    }
    capture_.is_read = true;
    capture_.is_whole = file_.is_whole();
    return progress;
  }

 private:
  MessageFile file_;
  ProblemLog problems_;
  Capture& capture_;
  uint64_t broken_ = 0;
};

}  // namespace

bool StartsLikeXSpace(std::string_view head) {
  // The first plane, whose name follows at most its id.
  constexpr size_t kReach = 40;
  const std::string_view start = head.substr(0, kReach);
  if (!start.starts_with('\x0A')) return false;
  const size_t name = std::min(start.find("/host:"), start.find("/device:"));
  return name != std::string_view::npos && name >= 4 && start[name - 2] == '\x12';
}

std::unique_ptr<Reader> ReadXSpace(const std::filesystem::path& path, const Storage& storage,
                                   Capture& capture) {
  return std::make_unique<XSpaceReader>(path, storage, capture);
}

}  // namespace trainrules::tf_profile
