#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "model/interval.h"
#include "readers/profiles/json_scanner.h"
#include "readers/reader.h"

namespace trainrules::profiles {

// One event of the Chrome trace format. Its views are valid only during TraceHandler::OnEvent.
struct TraceEvent {
  std::string_view phase;
  std::string_view name;  // Decoded.
  std::string_view category;
  std::string_view process;
  std::string_view thread;
  // Of "ts" and "dur". An event of phase "X" always has both.
  Nanos start = 0;
  Nanos duration = 0;
  std::vector<JsonMember> args;

  Period period() const { return {start, start + duration}; }
  JsonValue Arg(std::string_view key) const;
};

// What one profiler means by its events. Any method may throw ReadError.
class TraceHandler {
 public:
  virtual ~TraceHandler() = default;

  virtual void OnEvent(const TraceEvent& event) = 0;
  // A member of the top object other than "traceEvents". It may come before or after them.
  virtual void OnMember(std::string_view /*key*/, const JsonValue& /*value*/) {}
  // After each turn's events, for a trace that is written as the job runs.
  virtual void OnTurn(Batch& /*batch*/) {}
  // Once: when the document closes or the file ends. A bare list is whole without its bracket.
  virtual void Finish(bool is_whole, Batch& batch) = 0;
};

// Streams an object with "traceEvents", or a bare list of events. Events with unescaped names are
// repaired, and broken ones are skipped; both are counted in a problem.
std::unique_ptr<Reader> ReadChromeTrace(std::filesystem::path path, const Storage& storage,
                                        std::unique_ptr<TraceHandler> handler);

}  // namespace trainrules::profiles
