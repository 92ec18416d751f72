#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "cli/watch/screen.h"
#include "cli/watch/signals.h"
#include "cli/watch/watcher.h"
#include "collectors/sampler.h"
#include "outputs/delivery/dispatcher.h"
#include "outputs/html/live_page.h"
#include "outputs/status/status_server.h"

namespace trainrules {

// A watcher with its screen, outputs and endpoints, from its start to its exit status.
class Sidecar {
 public:
  // For a watcher that runs the job itself. Signals are then the job's, and do not end the watch.
  class Companion {
   public:
    virtual ~Companion() = default;

    // What was on disk at the start has been judged.
    virtual void OnReady() = 0;
    // On a collector's thread.
    virtual void OnReadings(const Readings& readings) = 0;
    // Returns a remark to print, or "".
    virtual std::string OnChange(const AlertChange& change) = 0;
    // The job has not ended before this says so too.
    virtual bool HasSeenEnd() = 0;
    // The job and the collectors have ended. What it writes to the logs is still judged.
    virtual void BeforeLastRead(const DeliveryCounts& counts) = 0;
    // Why the data cannot pass, beyond what the report says. Or "".
    virtual std::string Objection(const Report& report) const = 0;
    // Printed after the verdict.
    virtual std::string LastWords() const = 0;
  };

  // What differs between the commands that watch.
  struct Plan {
    // Called at the start, and for each reload.
    std::function<std::shared_ptr<const Config>()> load_config;
    EndSigns end_signs;
    bool until_done = false;
    Companion* companion = nullptr;
  };

  // Throws DeliveryError or ListenError for what the user must mend.
  Sidecar(const Invocation& invocation, Plan plan);

  ExitCode Run();

 private:
  void Log(const std::string& line) { screen_.Log("rules: " + line); }
  // Returns false if it is asked to stop first.
  bool RunUntil(const std::function<bool()>& is_done);
  void OnChange(const AlertChange& change);
  void StartSamplers();
  bool HasJobEnded();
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
  std::list<Sampler> samplers_;
  std::optional<SteadyTime> forget_at_;
  SteadyTime next_status_;
  uint64_t shown_publications_ = 0;
};

}  // namespace trainrules
