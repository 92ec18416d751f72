#include "collectors/cupti/log_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <system_error>
#include <utility>

#include "model/cupti_log.h"
#include "model/text.h"

namespace trainrules::cupti {
namespace {

// By hand, since the library must build with nothing but the CUDA toolkit. It does not depend on
// the trainer's locale.
std::string Number(double value, int decimals = 3) {
  std::array<char, 64> digits{};
  char* end =
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr;
  while (end[-1] == '0') --end;
  return {digits.begin(), end[-1] == '.' ? end - 1 : end};
}

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const size_t length = Utf8SequenceLength(text);
    if (text[0] == '"' || text[0] == '\\') quoted += '\\';
    const bool is_printable = length > 0 && static_cast<uint8_t>(text[0]) >= ' ';
    quoted += is_printable ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return quoted + '"';
}

std::string List(const std::vector<std::string>& items) { return "[" + Join(items, ",") + "]"; }

class Object {
 public:
  Object& Json(std::string_view key, std::string_view json) {
    text_.append(text_.empty() ? "{\"" : ",\"").append(key).append("\":").append(json);
    return *this;
  }
  Object& Text(std::string_view key, std::string_view text) { return Json(key, Quoted(text)); }
  Object& Count(std::string_view key, uint64_t count) { return Json(key, std::to_string(count)); }
  Object& Amount(std::string_view key, double amount) { return Json(key, Number(amount)); }
  Object& Time(double unix_time) { return Json("time", Number(unix_time, 6)); }
  Object& Amounts(const Figures& figures) {
    for (const FigureInfo& info : AllFigures()) {
      if (IsKnown(figures[info.figure])) Amount(info.key, figures[info.figure]);
    }
    return *this;
  }

  std::string text() const { return text_ + "}"; }
  std::string line() const { return text_ + "}\n"; }

 private:
  std::string text_;
};

std::string HostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  std::ranges::replace(name, '/', '_');
  return name.data();
}

// Returns errno. The file is opened each time, since a trainer may close descriptors that are not
// its own, and a kept one would then write into some file of the trainer's.
int Append(const std::string& path, std::string_view bytes, bool is_new) {
  const int flags = O_WRONLY | O_APPEND | O_CLOEXEC | (is_new ? O_CREAT | O_EXCL : 0);
  const int file = open(path.c_str(), flags, 0666);
  if (file < 0) return errno;
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  return close(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

LogFile::LogFile(const Settings& settings, uint32_t cupti_version)
    : folder_(settings.folder), has_failed_(settings.folder.empty()) {
  const double now = UnixTime();
  const std::string host = HostName();
  // A container that restarts has the same host and process id.
  path_ = folder_ + "/cupti-" + std::to_string(static_cast<int64_t>(now * 1000)) + "-" + host +
          "-" + std::to_string(getpid()) + ".jsonl";
  lines_ = Object()
               .Text("format", kLogFormat)
               .Count("version", kLogVersion)
               .Time(now)
               .Text("host", host)
               .Count("pid", getpid())
               .Text("rank", settings.rank)
               .Count("cupti_version", cupti_version)
               .Amount("duty", settings.duty)
               .line();
}

void LogFile::AddStep(const StepProfile& step) {
  Object object;
  object.Text("type", "step").Time(step.time);
  if (step.step != kNoStep) object.Count("step", step.step);
  if (step.cut_short) object.Json("warm_up", "true");
  object.Text("device", step.device).Amount("duration_us", step.duration_us).Amounts(step.figures);
  for (const auto& [kind, key] : kCulpritKeys) {
    std::vector<std::string> pairs;
    for (const Culprit& culprit : step.culprits) {
      if (culprit.kind == kind)
        pairs.push_back(List({Quoted(culprit.name), Number(culprit.share, 4)}));
    }
    if (!pairs.empty()) object.Json(key, List(pairs));
  }
  lines_ += object.line();
}

void LogFile::AddWindow(const Summary& summary, const Reducer& reducer) {
  for (; names_written_ < reducer.name_count(); ++names_written_) {
    lines_ += Object()
                  .Text("type", "name")
                  .Count("id", names_written_)
                  .Text("text", reducer.name(names_written_))
                  .line();
  }
  std::vector<std::string> devices;
  devices.reserve(summary.devices.size());
  for (const DeviceProfile& device : summary.devices) {
    devices.push_back(Object()
                          .Text("device", device.device)
                          .Amounts(device.figures)
                          .Count("copy_count", device.copy_count)
                          .Count("fill_count", device.fill_count)
                          .text());
  }
  std::vector<std::string> kernels;
  kernels.reserve(summary.kernels.size());
  for (const auto& [name, kernel] : summary.kernels) {
    kernels.push_back(List(
        {std::to_string(name), std::to_string(kernel.count), Number(Microseconds(kernel.total))}));
  }
  lines_ += Object()
                .Text("type", "window")
                .Time(UnixTime())
                .Amount("duration_us", summary.duration_us)
                .Json("devices", List(devices))
                .Json("kernels", List(kernels))
                .line();
}

void LogFile::AddHeartbeat(bool is_tracing, double pending_seconds, const Reducer& reducer) {
  lines_ += Object()
                .Text("type", "heartbeat")
                .Time(UnixTime())
                .Count("tracing", is_tracing ? 1 : 0)
                .Count("records", reducer.records())
                .Count("dropped_records", reducer.dropped_records())
                .Count("skipped_steps", reducer.skipped_steps())
                .Amount("pending_us", pending_seconds * 1e6)
                .line();
}

void LogFile::AddNotice(std::string_view text) {
  lines_ += Object().Text("type", "notice").Time(UnixTime()).Text("text", text).line();
}

void LogFile::Write() {
  const std::string lines = std::exchange(lines_, {});
  if (lines.empty() || has_failed_) return;
  std::error_code ignored;  // Opening the file tells why.
  if (!exists_) std::filesystem::create_directories(folder_, ignored);
  if (const int error = Append(path_, lines, !std::exchange(exists_, true)); error != 0) {
    has_failed_ = true;
    throw std::system_error(error, std::generic_category(), "cannot write " + path_);
  }
}

}  // namespace trainrules::cupti
