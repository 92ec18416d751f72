#include "cli/watch/log_folder.h"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <map>

#include "cli/arguments.h"
#include "readers/follow/file_stamp.h"
#include "readers/io/byte_stream.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

void ResolveVariables(std::string& text) {
  if (text.empty()) return;
  Setting setting{text};
  setting.Resolve({});
  text = setting.value;
}

void ResolveVariables(CollectorSource& source) {
  ResolveVariables(source.url);
  ResolveVariables(source.worker);
  for (auto& [name, text] : source.labels) ResolveVariables(text);
  for (auto& [name, text] : source.headers) ResolveVariables(text);
}

}  // namespace

Option LogDirOption() {
  return {"log-dir", "DIR", "Keep what is collected here, for `rules run` to judge later"};
}

LogFolder::LogFolder(const Invocation& invocation, const std::string& name)
    : run_(std::make_shared<JobRun>(UnixSeconds() - 0.02)) {  // File times lag by a clock tick.
  if (invocation.Has("state")) {
    own_.push_back(NormalPath(invocation.Value("state")));
    parent_ = fs::path(invocation.Value("state")) / "logs";
  }
  if (invocation.Has("log-dir")) {
    parent_ = invocation.Value("log-dir");
    own_.push_back(NormalPath(parent_));
  }
  if (!is_temporary()) path_ = name.empty() ? parent_ : parent_ / name;
}

LogFolder::~LogFolder() {
  std::error_code ignored;
  if (is_temporary() && !path_.empty()) fs::remove_all(path_, ignored);
}

const fs::path& LogFolder::Path() {
  std::error_code error;
  fs::path wanted = path_;
  if (path_.empty()) {
    const char* temporary = std::getenv("TMPDIR");
    wanted = temporary != nullptr && *temporary != '\0' ? temporary : "/tmp";
    std::string name = wanted / "trainrules-XXXXXX";
    if (::mkdtemp(name.data()) != nullptr) return path_ = name;
    error.assign(errno, std::generic_category());
  } else {
    fs::create_directories(path_, error);
  }
  if (!error) return path_;
  FailUsage(fmt::format("cannot keep logs in {}: {}", wanted.string(), error.message()),
            "give --log-dir a folder that can be written");
}

void LogFolder::Prepare(Config& config, pid_t pid) {
  for (SourceSpec& source : config.sources) {
    source.exclude.insert(source.exclude.end(), own_.begin(), own_.end());
    if (!IsPipe(source.path)) continue;
    FailUsage("watch cannot follow a pipe, since it could not read it again",
              "write it to a file and watch that: python train.py 2>&1 | tee train.log");
  }
  std::map<std::string_view, int> counts;
  for (auto& collector : config.collectors) {
    CollectorSource source = *collector;
    const int number = ++counts[source.name()];
    if (source.log.path.empty()) {
      const std::string suffix = number == 1 ? "" : fmt::format("-{}", number);
      source.log.path = Path() / fmt::format("{}{}.jsonl", source.name(), suffix);
    }
    source.run = run_;
    if (source.pid_file.empty()) source.pid = pid;
    ResolveVariables(source);
    collector = std::make_shared<const CollectorSource>(std::move(source));
  }
}

}  // namespace trainrules
