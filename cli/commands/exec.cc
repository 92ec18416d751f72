#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

#include "cli/arguments.h"
#include "cli/baseline/loading.h"
#include "cli/commands/target.h"
#include "cli/commands/time_option.h"
#include "cli/exec/job_watcher.h"
#include "cli/exec/supervisor.h"
#include "collectors/readings_log.h"
#include "readers/console/console_format.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;
using SourceKind = CollectorSource::Kind;

// Each launch has a folder of its own, so that nodes and retries can share --log-dir.
std::string LaunchName() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  ::localtime_r(&now, &parts);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", &parts);
  return fmt::format("{}-{}-{}", text.data(), HostName(), ::getpid());
}

// A descriptor of ours must not take the number of a standard stream.
void FillClosedStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

// A file that our output is redirected to would hold the job's output a second time.
void ExcludeOwnStreams(Config& config) {
  for (const char* stream : {"/proc/self/fd/1", "/proc/self/fd/2"}) {
    std::error_code ignored;
    if (!fs::is_regular_file(stream, ignored)) continue;
    const fs::path file = fs::read_symlink(stream, ignored);
    std::erase_if(config.sources, [&](const SourceSpec& source) {
      return fs::equivalent(source.path, stream, ignored);
    });
    for (SourceSpec& source : config.sources) {
      const fs::path inside = file.lexically_relative(fs::canonical(source.path, ignored));
      if (!inside.empty()) source.exclude.push_back(NormalPath(source.path / inside));
    }
  }
}

void AddCollectors(const Invocation& invocation, double every_seconds, const fs::path& folder,
                   Config& config) {
  auto& collectors = config.collectors;
  for (const auto& [kind, flag] :
       {std::pair(SourceKind::kNvml, "no-gpu"), std::pair(SourceKind::kHost, "no-host")}) {
    const auto is_of_kind = [kind = kind](const auto& one) { return one->kind == kind; };
    if (invocation.Has(flag)) {
      std::erase_if(collectors, is_of_kind);
    } else if (std::ranges::none_of(collectors, is_of_kind)) {
      collectors.push_back(std::make_shared<CollectorSource>(CollectorSource{kind, every_seconds}));
    }
  }
  const std::string pattern = invocation.Value("pattern");
  if (const std::string fault = PatternFault(pattern); !fault.empty()) {
    FailUsage("--pattern cannot be '" + pattern + "'", fault);
  }
  const SourceSpec output{.path = folder,
                          .step = invocation.Value("step"),
                          .pattern = pattern,
                          .include = {exec::kOutputLog}};
  collectors.push_back(
      std::make_shared<CollectorSource>(CollectorSource{.kind = SourceKind::kJob, .log = output}));
}

void AddCuptiVariables(const fs::path& folder, exec::Variables& variables, std::ostream& err) {
  constexpr const char* kLibrary = "libtrainrules_cupti.so";
  if (std::getenv("CUDA_INJECTION64_PATH") != nullptr) {
    err << "rules: warning: --cupti is off, since another tool has set CUDA_INJECTION64_PATH\n";
    return;
  }
  std::error_code ignored;
  const fs::path bin = fs::read_symlink("/proc/self/exe", ignored).parent_path();
  for (const fs::path& library :
       {bin / kLibrary, bin.parent_path() / "lib/trainrules" / kLibrary}) {
    if (!fs::exists(library, ignored)) continue;
    variables.insert(variables.end(), {{"CUDA_INJECTION64_PATH", library},
                                       {"NVTX_INJECTION64_PATH", library},
                                       {"TRAINRULES_CUPTI_DIR", NormalPath(folder)}});
    return;
  }
  err << "rules: warning: --cupti is off, since " << kLibrary << " is neither in "
      << Printable(bin.string()) << " nor in ../lib/trainrules; it is built where CUDA is found\n";
}

exec::Outcome RunJob(const Invocation& invocation) {
  const double grace = SecondsOption(invocation, "grace", 0).value_or(30);
  const double every =
      SecondsOption(invocation, "sample-every", CollectorSource::kShortestSeconds).value_or(2);
  Config config = ConfigFor(invocation, invocation.operands);
  LoadBaseline(config, Jobs(invocation));
  const std::string launch = LaunchName();
  // With no folder to name the job, receivers would take two jobs of one host for the same.
  if (config.sources.empty() && config.delivery.job.written.empty()) {
    config.delivery.job.written = launch;
  }
  LogFolder logs(invocation, launch);
  const fs::path& folder = logs.Path();
  ExcludeOwnStreams(config);
  AddCollectors(invocation, every, folder, config);

  Console& console = invocation.console;
  exec::Supervision supervision{invocation.program,
                                {},
                                folder / exec::kOutputLog,
                                grace,
                                [&](pid_t job, exec::Link& supervisor) {
                                  return exec::WatchJob(invocation, config, logs, job, supervisor);
                                }};
  // Python holds back what it prints to a pipe, and would look as if it hung.
  if (std::getenv("PYTHONUNBUFFERED") == nullptr) {
    supervision.variables.emplace_back("PYTHONUNBUFFERED", "1");
  }
  if (invocation.Has("cupti")) AddCuptiVariables(folder, supervision.variables, console.err);
  if (!logs.is_temporary())
    console.err << "rules: logging to " << Printable(folder.string()) << "\n";
  console.out.flush();
  console.err.flush();
  return exec::Supervise(supervision, console.err);
}

ExitCode Exec(const Invocation& invocation) {
  if (invocation.program.empty()) {
    FailUsage("name the command after --", "for example: rules exec -- python train.py");
  }
  FillClosedStreams();
  const exec::Outcome outcome = RunJob(invocation);
  if (outcome.was_interrupted) {
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    ::sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
    std::raise(SIGINT);
  }
  return static_cast<ExitCode>(outcome.exit_status);
}

}  // namespace

Command ExecCommand() {
  return {"exec",
          "[TARGET...] -- COMMAND",
          0,
          SIZE_MAX,
          "Start a job, and watch its output, logs, GPUs and host",
          "TARGET is as for watch, and may be left out. Alerts go to stderr. The exit status is "
          "the job's if it failed by itself, and otherwise that of run.",
          WithTargetOptions(
              {{"stop-on",
                "SEVERITY",
                "Stop the job at an alert of this severity or worse (default: never)",
                {"info", "warning", "critical", "never"}},
               {"grace", "TIME", "How long a stopped job has before it is killed (default: 30s)"},
               {"cupti", "", "Load the CUPTI library into the job, to time its kernels"},
               {"sample-every", "TIME", "How often to read the GPUs and the host (default: 2s)"},
               {"no-gpu", "", "Do not read the GPUs"},
               {"no-host", "", "Do not read the CPUs, disks and memory"},
               LogDirOption(),
               {"format", "FORMAT", "How to print; jsonl goes to stdout", {"text", "jsonl"}},
               {"state", "DIR", "Remember what was sent and done, across restarts"},
               {"listen", "[HOST:]PORT", "Serve the endpoints, as watch does"},
               {"dry-run", "", "Only say what --stop-on and the actions would do"},
               {"poll", "", "Only poll, and use none of the kernel's inotify watches"},
               PackOption(),
               FailOnOption(),
               BaselineOption()}),
          Exec,
          /*runs_program=*/true};
}

}  // namespace trainrules
