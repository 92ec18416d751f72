#include "tests/support/text_logs.h"

#include <isa-l/igzip_lib.h>

#include <memory>
#include <stdexcept>

#include "tests/support/harness.h"

namespace trainrules::testing {

std::string Gzipped(std::string_view bytes) {
  std::string input(bytes);
  std::string packed(2 * input.size() + 1024, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(input.data());
  stream->avail_in = static_cast<uint32_t>(input.size());
  stream->next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream->avail_out = static_cast<uint32_t>(packed.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK) throw std::runtime_error("cannot gzip");
  packed.resize(stream->total_out);
  return packed;
}

std::string AsPowerShellSaves(std::string_view text) {
  std::string saved = "\xFF\xFE";
  for (const char c : text) {
    if (c == '\n') saved += {'\r', '\0'};
    saved += {c, '\0'};
  }
  return saved;
}

std::vector<std::string> ProblemsIn(const std::string& path) {
  return RunJson(path)["problems"].Pluck("message");
}

bool ReadsTheSameInAnySplit(const std::string& path) {
  const std::string dump = DumpWhen(path, {});
  const std::string report = ReportWhen(path, {});
  for (const Arrival& arrival : {Arrival{1, 1, 1}, Arrival{2, 7, 2}, Arrival{1, 300, 3}}) {
    if (DumpWhen(path, arrival) != dump || ReportWhen(path, arrival) != report) return false;
  }
  return dump.starts_with('{');
}

}  // namespace trainrules::testing
