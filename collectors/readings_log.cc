#include "collectors/readings_log.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <system_error>

#include "readers/readings/readings_format.h"

namespace trainrules {
namespace {

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c >= 0 && c < ' ' ? fmt::format("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

std::string NumberText(double value) {
  if (std::isnan(value)) return R"("NaN")";
  if (std::isinf(value)) return value > 0 ? R"("Infinity")" : R"("-Infinity")";
  return fmt::format("{}", value);
}

std::string LineOf(const Readings& readings, const std::string& worker, double time) {
  std::string line = fmt::format(R"({}{},"time":{:.3f},"worker":{})", kReadingsStart,
                                 kReadingsVersion, time, Quoted(worker));
  if (!readings.device.empty()) line += R"(,"device":)" + Quoted(readings.device);
  if (!readings.label.empty()) line += R"(,"label":)" + Quoted(readings.label);
  std::string_view before = R"(,"values":{)";
  for (const auto& [name, value] : readings.values) {
    line.append(std::exchange(before, ",")).append(Quoted(name) + ":" + NumberText(value));
  }
  return line + "}}\n";
}

}  // namespace

std::string HostName() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

ReadingsLog::ReadingsLog(std::filesystem::path path, std::string worker)
    : path_(std::move(path)), worker_(worker.empty() ? HostName() : std::move(worker)) {}

void ReadingsLog::Append(std::span<const Readings> readings, double time) const {
  std::string text;
  for (const Readings& one : readings) {
    if (!one.values.empty()) text += LineOf(one, one.worker.empty() ? worker_ : one.worker, time);
  }
  if (text.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(path_.parent_path(), ignored);
  const int file = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  int error = file < 0 ? errno : 0;
  if (file >= 0) {
    const off_t size = ::lseek(file, 0, SEEK_END);
    const ssize_t count = ::write(file, text.data(), text.size());
    if (std::cmp_not_equal(count, text.size())) {
      error = count < 0 ? errno : ENOSPC;
      std::ignore = ::ftruncate(file, size);
    }
    ::close(file);
  }
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot write " + path_.string());
  }
}

}  // namespace trainrules
