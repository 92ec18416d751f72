#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cli/watch/screen.h"
#include "cli/watch/signals.h"
#include "cli/watch/watcher.h"
#include "outputs/delivery/dispatcher.h"
#include "outputs/html/live_page.h"
#include "outputs/status/status_server.h"

namespace trainrules {

// A watcher with its screen, outputs and endpoints, from its start to its exit status.
class Sidecar {
 public:
  // What differs between the commands that watch.
  struct Plan {
    // Called at the start, and for each reload.
    std::function<std::shared_ptr<const Config>()> load_config;
    EndSigns end_signs;
    bool until_done = false;
  };

  // Throws DeliveryError or ListenError for what the user must mend.
  Sidecar(const Invocation& invocation, Plan plan);

  ExitCode Run();

 private:
  void Log(const std::string& line) { screen_.Log("rules: " + line); }
  // Returns false if it is asked to stop first.
  bool RunUntil(const std::function<bool()>& is_done);
  void NoteReadiness();
  void ShowStatus();
  std::string MakePage();
  void Reload();
  void Send(bool is_stopped);

  const Invocation& invocation_;
  Plan plan_;
  Signals signals_;
  std::shared_ptr<const Config> config_;
  std::optional<std::filesystem::path> state_;
  Screen screen_;
  Dispatcher dispatcher_;
  ChartShelf charts_;
  Watcher watcher_;
  LivePage page_{[this] { watcher_.alarm().Wake(); }};
  std::optional<StatusServer> server_;
  std::optional<SteadyTime> forget_at_;
  SteadyTime next_status_;
  uint64_t shown_publications_ = 0;
};

}  // namespace trainrules
