#include "readers/profiles/chrome_trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "model/format.h"
#include "model/text.h"
#include "readers/problem_log.h"

namespace trainrules::profiles {
namespace {

using Quotes = JsonScanner::Quotes;

constexpr size_t kLongestEvent = 16 << 20;

// Whole microseconds and their fraction are read apart, which keeps a Unix time's nanoseconds.
std::optional<Nanos> ParseMicroseconds(std::string_view text) {
  constexpr int64_t kMost = kLatestNanos / 1000;
  const char* end = text.data() + text.size();
  int64_t whole = 0;
  auto [at, error] = std::from_chars(text.data(), end, whole);
  if (error == std::errc() && text[0] != '-' && whole < kMost) {
    Nanos nanos = whole * 1000;
    if (at != end && *at == '.') {
      ++at;
      for (Nanos unit = 100; at != end && IsDigit(*at); unit /= 10) nanos += unit * (*at++ - '0');
    }
    if (at == end) return nanos;
  }
  double micros = 0;
  const auto result = std::from_chars(text.data(), end, micros);
  const bool fits = result.ec == std::errc() && result.ptr == end && std::abs(micros) < kMost;
  return fits ? std::optional(std::llround(micros * 1000)) : std::nullopt;
}

struct Mishaps {
  uint64_t count = 0;
  uint64_t first_offset = 0;

  void Add(uint64_t offset) {
    if (count++ == 0) first_offset = offset;
  }
};

// Each step takes one whole thing off the text, or leaves it all for when more has come. So no
// result depends on where the text is cut.
class ChromeTraceReader : public Reader {
 public:
  ChromeTraceReader(std::filesystem::path path, const Storage& storage,
                    std::unique_ptr<TraceHandler> handler)
      : path_(std::move(path)), storage_(storage), handler_(std::move(handler)), problems_(path_) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    const auto file = storage_.Open(path_);
    const uint64_t had = offset_ + text_.size();
    if (file->size() < had) throw ReadError("the file became shorter while it was read");
    // Growing by a share keeps a long event from being scanned again and again.
    const size_t more = std::min(std::max<uint64_t>(budget, text_.size()), file->size() - had);
    text_.resize(text_.size() + more);
    file->ReadAt(had, std::span(text_).last(more));
    batch.bytes += more;
    const bool has_more = had + more < file->size();
    at_end_ = !has_more && file->complete();

    rest_ = text_;
    while (!rest_.empty() && TakeNext()) {
    }
    const size_t used = text_.size() - rest_.size();
    text_.erase(0, used);
    offset_ += used;
    if (handler_) handler_->OnTurn(batch);
    // The results need not wait for a writer to be known to have finished.
    if (handler_ && (stage_ == Stage::kClosed || at_end_)) Finish(batch);
    if (!at_end_) return has_more ? Progress::kMore : Progress::kWaiting;
    if (trailing_.count > 0) {
      problems_.Damage(batch, trailing_.first_offset, "what follows the trace's end was not read");
    }
    return Progress::kDone;
  }

 private:
  enum class Stage : uint8_t { kStart, kMembers, kEvents, kLost, kClosed };
  enum class Outcome : uint8_t { kWhole, kStarved, kBroken };

  uint64_t Offset() const { return offset_ + (text_.size() - rest_.size()); }

  // Returns false if it needs more text.
  bool TakeNext() {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (stage_ == Stage::kLost) return FindNextEvent();
    const char c = rest_.front();
    const auto pass = [&](Stage next) {
      stage_ = next;
      rest_.remove_prefix(1);
      return true;
    };
    if (IsSpace(c) || c == ',') return pass(stage_);
    if (stage_ == Stage::kEvents) {
      return c == ']' ? pass(is_bare_list_ ? Stage::kClosed : Stage::kMembers) : TakeEvent();
    }
    if (stage_ == Stage::kMembers) return c == '}' ? pass(Stage::kClosed) : TakeMember();
    if (stage_ == Stage::kClosed) {
      if (c != '\0') trailing_.Add(Offset());
      return pass(stage_);
    }
    if (kByteOrderMark.find(c) != std::string_view::npos) return pass(stage_);
    if (c != '{' && c != '[') throw ReadError("this is not the JSON of a trace");
    is_bare_list_ = c == '[';
    return pass(is_bare_list_ ? Stage::kEvents : Stage::kMembers);
  }

  // Tries `parse` on the text as JSON, and then as it would be with unescaped strings.
  template <typename Parse>
  Outcome Scan(const Parse& parse) {
    const std::string_view text = rest_.substr(0, kLongestEvent);
    const bool is_all = at_end_ || text.size() == kLongestEvent;
    bool is_cut_off = false;
    for (const Quotes quotes : {Quotes::kEscaped, Quotes::kRaw}) {
      JsonScanner scanner(text, quotes);
      if (parse(scanner)) {
        if (scanner.repaired()) repaired_.Add(Offset());
        rest_.remove_prefix(static_cast<size_t>(scanner.position() - text.data()));
        return Outcome::kWhole;
      }
      if (scanner.starved() && !is_all) return Outcome::kStarved;
      is_cut_off = scanner.starved() && text.size() < kLongestEvent;
    }
    if (is_cut_off) return Outcome::kStarved;
    broken_.Add(Offset());
    last_solid_ = rest_.front();
    rest_.remove_prefix(1);
    stage_ = Stage::kLost;
    return Outcome::kBroken;
  }

  bool TakeMember() {
    std::string_view key;
    JsonValue value;
    const Outcome outcome = Scan([&](JsonScanner& scanner) {
      return scanner.Key(key) &&
             (key == "traceEvents"
                  ? scanner.Take('[')
                  : scanner.Value(value) && (scanner.Peek() == ',' || scanner.Peek() == '}'));
    });
    if (outcome != Outcome::kWhole) return outcome == Outcome::kBroken;
    if (key == "traceEvents") {
      stage_ = Stage::kEvents;
    } else {
      handler_->OnMember(key, value);
    }
    return true;
  }

  bool TakeEvent() {
    const uint64_t offset = Offset();
    const Outcome outcome = Scan([this](JsonScanner& scanner) { return ParseEvent(scanner); });
    if (outcome != Outcome::kWhole) return outcome == Outcome::kBroken;
    event_.name = name_.text;
    if (name_.kind == JsonValue::Kind::kEscapedString) event_.name = decoded_ = name_.Decoded();
    const std::optional<Nanos> start = ParseMicroseconds(start_);
    const std::optional<Nanos> duration = ParseMicroseconds(duration_);
    event_.start = start.value_or(0);
    event_.duration = duration.value_or(0);
    if (event_.phase == "X" ? !start || !duration : event_.phase.empty() && name_) {
      broken_.Add(offset);
    } else if (event_.duration < 0 || event_.duration > kLongestNanos) {
      impossible_.Add(offset);
    } else if (!event_.phase.empty()) {
      handler_->OnEvent(event_);
    }
    return true;
  }

  [[gnu::flatten]] bool ParseEvent(JsonScanner& scanner) {
    event_.phase = event_.category = event_.process = event_.thread = start_ = duration_ = {};
    event_.args.clear();
    name_ = {};
    return scanner.Object([&](std::string_view key) {
      if (key == "name") return scanner.Value(name_);
      if (key == "args" && scanner.Peek() == '{') {
        return scanner.Object([&](std::string_view name) {
          return scanner.Value(event_.args.emplace_back(JsonMember{name}).value);
        });
      }
      JsonValue value;
      if (!scanner.Value(value)) return false;
      if (std::string_view* field = FieldFor(key)) *field = value.text;
      return true;
    });
  }

  std::string_view* FieldFor(std::string_view key) {
    if (key == "ph") return &event_.phase;
    if (key == "ts") return &start_;
    if (key == "cat") return &event_.category;
    if (key == "pid") return &event_.process;
    if (key == "tid") return &event_.thread;
    return key == "dur" ? &duration_ : nullptr;
  }

  // After something broken: the next object that opens like an event, or the end of the list.
  bool FindNextEvent() {
    constexpr size_t kLookAhead = 256;
    constexpr auto kEventKeys =
        std::to_array<std::string_view>({"ph", "name", "cat", "pid", "tid", "ts", "dur", "args"});
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const char c = rest_.front();
      const bool may_open = c == '{' && last_solid_ != ':';
      if (may_open || (c == ']' && last_solid_ == '}' && !is_bare_list_)) {
        JsonScanner scanner(rest_.substr(1, kLookAhead), Quotes::kEscaped);
        std::string_view key;
        if (may_open ? scanner.Key(key) && std::ranges::count(kEventKeys, key) > 0
                     : scanner.Take('}') || (scanner.Take(',') && scanner.Key(key))) {
          stage_ = Stage::kEvents;
          return true;
        }
        if (scanner.starved() && !at_end_ && rest_.size() <= kLookAhead) return false;
      }
      if (!IsSpace(c)) last_solid_ = c;
    }
    return false;
  }

  void Finish(Batch& batch) {
    const auto events = [](const Mishaps& some) { return FormatCount(some.count, "event"); };
    if (broken_.count > 0) {
      problems_.Damage(
          batch, broken_.first_offset,
          fmt::format("skipped {} that could not be read, the first one here", events(broken_)));
    }
    if (impossible_.count > 0) {
      problems_.Note(batch, impossible_.first_offset,
                     fmt::format("skipped {} of an impossible length, the first one here",
                                 events(impossible_)));
    }
    if (repaired_.count > 0) {
      problems_.Note(
          batch, repaired_.first_offset,
          fmt::format("repaired {} with unescaped text, the first one here", events(repaired_)));
    }
    const bool is_whole = stage_ == Stage::kClosed || is_bare_list_;
    if (!is_whole) {
      problems_.Damage(batch, offset_, "the trace is cut off, so any of its work may be missing");
    } else if (stage_ != Stage::kClosed && !text_.empty()) {
      problems_.Note(batch, offset_, "the last event is unfinished");
    }
    std::exchange(handler_, nullptr)->Finish(is_whole, batch);
  }

  std::filesystem::path path_;
  const Storage& storage_;
  std::unique_ptr<TraceHandler> handler_;  // Null once it has finished.
  ProblemLog problems_;

  std::string text_;
  uint64_t offset_ = 0;    // Of text_ in the file.
  std::string_view rest_;  // Of text_, during a turn.
  bool at_end_ = false;
  Stage stage_ = Stage::kStart;
  bool is_bare_list_ = false;
  char last_solid_ = '\0';  // While lost, the last character that was no space.

  TraceEvent event_;
  JsonValue name_;
  std::string decoded_;
  std::string_view start_;
  std::string_view duration_;
  Mishaps broken_;
  Mishaps impossible_;
  Mishaps repaired_;
  Mishaps trailing_;
};

}  // namespace

JsonValue TraceEvent::Arg(std::string_view key) const {
  const auto found = std::ranges::find(args, key, &JsonMember::key);
  return found == args.end() ? JsonValue() : found->value;
}

std::unique_ptr<Reader> ReadChromeTrace(std::filesystem::path path, const Storage& storage,
                                        std::unique_ptr<TraceHandler> handler) {
  return std::make_unique<ChromeTraceReader>(std::move(path), storage, std::move(handler));
}

}  // namespace trainrules::profiles
