#include "cli/watch/sidecar.h"

#include <cstdlib>

#include "cli/commands/target.h"
#include "cli/config/delivery.h"
#include "cli/config/embedded.h"
#include "cli/html_report.h"
#include "model/format.h"
#include "outputs/delivery/setting.h"
#include "readers/remote/retry.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

// Kubernetes and Docker kill a container 30 and 10 seconds after asking it to stop.
constexpr double kReadSecondsAtStop = 2;
constexpr double kSendSecondsAtStop = 5;
constexpr double kSendSecondsAtEnd = 60;
constexpr double kStatusSeconds = 1;
// By then the clock rules have had their chance to fire again.
constexpr double kForgetSeconds = 5;

// Advice on what else to log would push a job's own last lines off the screen.
Report Shortened(Report report) {
  std::erase_if(report.rules, [&](const RuleOutcome& rule) {
    return rule.status == RuleOutcome::Status::kNoData && !rule.required &&
           report.verdict != Verdict::kNotJudged;
  });
  return report;
}

}  // namespace

Sidecar::Sidecar(const Invocation& invocation, Plan plan)
    : invocation_(invocation),
      plan_(std::move(plan)),
      config_(plan_.load_config()),
      state_(invocation.Has("state") ? std::optional<fs::path>(invocation.Value("state"))
                                     : std::nullopt),
      screen_(invocation.console, invocation.Value("format") == "jsonl"),
      dispatcher_(DeliveryFor(*config_), {state_, invocation.Has("dry-run"),
                                          [this](const std::string& line) { Log(line); }}),
      watcher_(config_, {state_, Jobs(invocation), !invocation.Has("poll"), plan_.end_signs,
                         [this](const AlertChange& change) { OnChange(change); },
                         invocation.Has("listen") ? &charts_ : nullptr}) {
  const EndSigns& signs = plan_.end_signs;
  if (plan_.until_done && !signs.process && !signs.has_process_ended && !signs.done_file &&
      !signs.quiet_seconds) {
    Log("note: most logs do not show their job's end; if this waits, give --pid or --done-file");
  }
  if (!invocation.Has("listen")) return;
  server_.emplace(
      invocation.Value("listen"), [this] { return dispatcher_.Counts(); },
      [this] { return page_.Get(); });
  Log("listening on " + server_->url());
}

ExitCode Sidecar::Run() {
  const bool until_done = plan_.until_done;
  StartSamplers();
  bool is_stopped = !RunUntil([&] { return until_done && HasJobEnded(); });
  samplers_.clear();
  if (plan_.companion != nullptr) plan_.companion->BeforeLastRead(dispatcher_.Counts());
  if (!is_stopped) {
    watcher_.Drain(/*to_the_end=*/true);
    is_stopped = !RunUntil([&] { return watcher_.IsDrained(); });
  } else {
    watcher_.Drain(/*to_the_end=*/false);
    const SteadyTime deadline = After(kReadSecondsAtStop);
    RunUntil([&] { return watcher_.IsDrained() || Now() >= deadline; });
  }
  watcher_.Close();
  ExitCode code = kExitPassed;
  if (!is_stopped) {
    Report report = watcher_.MakeFinalReport();
    if (const auto why = plan_.companion ? plan_.companion->Objection(report) : ""; !why.empty()) {
      report.not_judged.push_back(why);
      if (report.verdict == Verdict::kPassed) report.verdict = Verdict::kNotJudged;
    }
    screen_.Conclude(plan_.companion == nullptr ? report : Shortened(report));
    code = ExitCodeOf(report.verdict);
  } else if (until_done) {
    Log("stopped before the job had ended, so it was not judged in full");
    code = watcher_.HasFailed() ? kExitAlert : kExitNotJudged;
  }
  if (plan_.companion != nullptr)
    invocation_.console.err << plan_.companion->LastWords() << std::flush;
  Send(is_stopped);
  // Its thread cannot be joined, and everything has been said.
  if (watcher_.HasReadsUnderWay()) std::_Exit(code);
  return code;
}

void Sidecar::OnChange(const AlertChange& change) {
  if (dispatcher_.Publish(change)) screen_.Print(change);
  if (plan_.companion == nullptr) return;
  if (const std::string remark = plan_.companion->OnChange(change); !remark.empty()) Log(remark);
}

void Sidecar::StartSamplers() {
  Sampler::Listeners listeners{[this](const std::string& line) { Log(Printable(line)); }};
  if (Companion* companion = plan_.companion) {
    listeners.observe = [companion](const Readings& readings) { companion->OnReadings(readings); };
  }
  samplers_.clear();
  for (const auto& source : config_->collectors) {
    if (source->kind != CollectorSource::Kind::kJob) samplers_.emplace_back(*source, listeners);
  }
}

bool Sidecar::HasJobEnded() {
  return watcher_.has_job_ended() && (plan_.companion == nullptr || plan_.companion->HasSeenEnd());
}

bool Sidecar::RunUntil(const std::function<bool()>& is_done) {
  while (true) {
    const SteadyTime next = watcher_.Step();
    for (const std::string& line : TakeOutageNews()) Log(Printable(line));
    NoteReadiness();
    ShowStatus();
    page_.MakeIfAsked([this] { return MakePage(); });
    if (is_done()) return true;
    const Signals::Event event = signals_.Wait(watcher_.alarm(), next);
    if (plan_.companion != nullptr) continue;
    if (event == Signals::Event::kStop) return false;
    if (event == Signals::Event::kReload) Reload();
  }
}

void Sidecar::NoteReadiness() {
  if (watcher_.is_ready() && !forget_at_) {
    forget_at_ = After(kForgetSeconds);
    next_status_ = Now();
    if (plan_.companion != nullptr) return plan_.companion->OnReady();
    const WatchStatus status = watcher_.Status();
    Log(status.files == 0 ? "watching; there is nothing to read yet"
                          : "watching " + FormatCount(status.files, "file") + " of " +
                                FormatCount(status.runs.size(), "run"));
  }
  if (forget_at_ && Now() >= *forget_at_) {
    dispatcher_.ResolveForgotten();
    forget_at_ = SteadyTime::max();
  }
}

void Sidecar::ShowStatus() {
  if (!server_ && !invocation_.console.err_terminal.is_interactive) return;
  if (Now() < next_status_ && watcher_.publications() == shown_publications_) return;
  next_status_ = After(kStatusSeconds);
  shown_publications_ = watcher_.publications();
  WatchStatus status = watcher_.Status();
  screen_.Draw(status, dispatcher_.Counts());
  if (server_) server_->Update(std::move(status));
}

std::string Sidecar::MakePage() {
  return ReportAsHtml({PageContent::Purpose::kLive, PageTitle(invocation_, *config_), Version(),
                       watcher_.MakeReportSoFar(), charts_, config_->baseline.get()});
}

void Sidecar::Reload() {
  try {
    std::shared_ptr<const Config> config = plan_.load_config();
    dispatcher_.Reconfigure(DeliveryFor(*config));
    watcher_.Reconfigure(config_ = std::move(config));
    if (!samplers_.empty() || !watcher_.has_job_ended()) StartSamplers();
    Log("reloaded the config");
    return;
  } catch (const LanguageError& error) {
    screen_.Log(invocation_.origins.Describe(error));
  } catch (const UsageError& error) {
    screen_.Log(error.what());
  } catch (const DeliveryError& error) {
    Log(std::string("error: ") + error.what());
  } catch (const RemoteError& error) {
    Log("error: " + Printable(error.what()));
  }
  Log("kept the old config");
}

// After the job's end there is time, until a signal says otherwise.
void Sidecar::Send(bool is_stopped) {
  SteadyTime deadline = After(is_stopped ? kSendSecondsAtStop : kSendSecondsAtEnd);
  while (!dispatcher_.Drain(std::min(deadline, After(1)))) {
    if (signals_.Wait(watcher_.alarm(), Now()) == Signals::Event::kStop) {
      deadline = std::min(deadline, After(is_stopped ? 0 : kSendSecondsAtStop));
    }
    if (Now() < deadline) continue;
    Log(state_ ? "not everything was delivered; the next watch with this state will go on"
               : "error: not everything was delivered, and without --state the rest is lost");
    return;
  }
}

}  // namespace trainrules
