#include "readers/kineto/kineto_format.h"

#include "readers/kineto/kineto_trace.h"
#include "readers/profiles/json_scanner.h"
#include "readers/profiles/run_folder.h"

namespace trainrules {
namespace {

constexpr std::string_view kHandlerSuffix = ".pt.trace.json";

// The members before the events can be long: they list every GPU and every process group.
bool HasTraceEvents(Candidate& file) {
  constexpr size_t kLookAhead = 4 << 20;
  const auto finds_list = [](std::string_view text, bool& starved) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    profiles::JsonScanner scanner(text, profiles::JsonScanner::Quotes::kEscaped);
    bool found = false;
    scanner.Object([&](std::string_view key) {
      profiles::JsonValue value;
      found = key == "traceEvents" && scanner.Peek() == '[';
      return !found && scanner.Value(value);
    });
    starved = scanner.starved();
    return found;
  };
  bool starved = false;
  const std::string_view head = file.head();
  if (finds_list(head, starved)) return true;
  const auto has = [&](std::string_view key) { return head.find(key) != std::string_view::npos; };
  if (!has("\"deviceProperties\"") && !has("\"distributedInfo\"")) return false;
  if (has("\"schemaVersion\"")) return true;
  if (!starved || file.is_pipe()) return false;
  std::string more;
  try {
    file.Content()->FillTo(kLookAhead, more);
  } catch (const ReadError&) {
    return true;  // The reader meets it again, and reports it.
  }
  return finds_list(more, starved);
}

// tensorboard_trace_handler writes WORKER.UNIX_NS.pt.trace.json.
std::string WorkerInName(const std::string& name) {
  const size_t suffix = name.rfind(kHandlerSuffix);
  if (suffix == std::string::npos || suffix == 0) return "0";
  const size_t dot = name.find_last_not_of("0123456789", suffix - 1);
  return dot != std::string::npos && dot > 0 && name[dot] == '.' ? name.substr(0, dot) : "0";
}

class KinetoFormat : public Format {
 public:
  std::string_view name() const override { return "kineto"; }
  std::string_view description() const override {
    return "a trace of the PyTorch profiler (JSON with traceEvents)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string name = file.path().filename();
    const bool by_name = name.ends_with(kHandlerSuffix) || name.ends_with(".pt.trace.json.gz");
    if (by_name ? file.head().empty() && file.error().empty() : !HasTraceEvents(file)) {
      return std::nullopt;
    }
    if (name.ends_with(".tmp") && !file.named()) {
      return Claim::Skipped("a trace that the profiler has not finished");
    }
    return Claim{.open =
                     [path = file.path(), worker = WorkerInName(name)](const ReadContext& context,
                                                                       const Origin& origin) {
                       return kineto::ReadTrace(
                           path, origin.worker.empty() ? worker : origin.worker, context);
                     },
                 .source = file.path(),
                 .folder = profiles::RunFolderOf(file)};
  }
};

}  // namespace

std::unique_ptr<Format> MakeKinetoFormat() { return std::make_unique<KinetoFormat>(); }

}  // namespace trainrules
