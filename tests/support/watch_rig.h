#pragma once

#include <functional>
#include <optional>

#include "cli/watch/watcher.h"
#include "tests/support/harness.h"

namespace trainrules::testing {

// A watcher in this process, on the folder "data" of a temporary one.
class WatchRig {
 public:
  // `config` is all but the sources.
  explicit WatchRig(const std::string& config = "", bool use_events = true);

  // Ends the watcher, if there is one, with no more ado than a kill, and starts one on its state.
  void Start();
  // Until all that is on disk now has been judged.
  void Settle();
  // With no request to look, so only hints and polling bring news. False after 20 s.
  bool StepUntil(const std::function<bool()>& holds);
  // Judges to the end, as --until-done does.
  Report Finish();

  // Paths are below the watched folder.
  std::string PathOf(const std::string& name) const { return dir_.path() + "/data/" + name; }
  void Write(const std::string& name, std::string_view bytes) const;
  void Append(const std::string& name, std::string_view bytes) const;

  Watcher* operator->() { return &*watcher_; }
  const std::vector<AlertChange>& changes() const { return changes_; }
  // Each alert that has fired, once, as "rule@step".
  std::vector<std::string> Fired() const;
  // Those for which actions may run.
  std::vector<std::string> ActedOn() const;

 private:
  TempDir dir_;
  Origins origins_;
  std::shared_ptr<const Config> config_;
  bool use_events_;
  std::vector<AlertChange> changes_;
  std::optional<Watcher> watcher_;
};

void AppendToFile(const std::filesystem::path& path, std::string_view bytes);
// The product's binary, which is built beside the tests.
std::string RulesProgram();

}  // namespace trainrules::testing
