#include "cli/commands/target.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "cli/arguments.h"
#include "cli/config/builtins.h"
#include "cli/config/prometheus_source.h"
#include "cli/config/yaml_file.h"
#include "model/text.h"
#include "outputs/report_text.h"
#include "readers/console/console_format.h"

namespace trainrules {
namespace {

void ApplySourceOptions(const Invocation& invocation, SourceSpec& source) {
  std::ranges::copy(invocation.Values("include"), std::back_inserter(source.include));
  std::ranges::copy(invocation.Values("exclude"), std::back_inserter(source.exclude));
  if (const std::string step = invocation.Value("step"); !step.empty()) source.step = step;
  if (const std::string pattern = invocation.Value("pattern"); !pattern.empty()) {
    const std::string fault = PatternFault(pattern);
    if (!fault.empty()) FailUsage("--pattern cannot be '" + pattern + "'", fault);
    source.pattern = pattern;
  }
}

void WarnOfUnusedOptions(const Invocation& invocation, const std::vector<SourceSpec>& configured,
                         const std::string& path) {
  std::vector<std::string> flags;
  const auto check = [&](const std::string& key, auto member) {
    const auto is_set = [&](const SourceSpec& source) { return !(source.*member).empty(); };
    if (std::ranges::any_of(configured, is_set) && invocation.Values(key).empty()) {
      flags.push_back("--" + key);
    }
  };
  check("step", &SourceSpec::step);
  check("pattern", &SourceSpec::pattern);
  check("include", &SourceSpec::include);
  check("exclude", &SourceSpec::exclude);
  if (flags.empty()) return;
  invocation.console.err << "rules: warning: " << Printable(path)
                         << " is none of the config's sources, so their options do not apply; give "
                         << Join(flags, ", ") << " if it needs them\n";
}

// Data on the command line is read as the config's source of that path, or as its only source.
SourceSpec NamedSource(const Invocation& invocation, const std::vector<SourceSpec>& configured,
                       const std::string& path) {
  const auto same = std::ranges::find(configured, NormalPath(path),
                                      [](const SourceSpec& one) { return NormalPath(one.path); });
  SourceSpec source;
  if (same != configured.end()) {
    source = *same;
  } else if (configured.size() == 1) {
    source = configured.front();
    // These say whose data it is, and not how to read it.
    source.run.clear();
    source.worker.clear();
  } else {
    WarnOfUnusedOptions(invocation, configured, path);
  }
  source.path = path;
  return source;
}

std::vector<std::string> PacksOf(const Invocation& invocation) {
  std::vector<std::string> packs = invocation.Values("pack");
  if (invocation.Has("baseline")) packs.emplace_back(kRegressionPack);
  return packs;
}

}  // namespace

Config ConfigFor(const Invocation& invocation, std::span<const std::string> paths) {
  const bool names_config = std::ranges::any_of(paths, IsYamlPath);
  if (names_config && (paths.size() > 1 || !invocation.Value("config").empty())) {
    FailUsage("a config as TARGET stands alone",
              "to apply it to other data: --config FILE DATA...");
  }
  const bool needs_source = invocation.program.empty();  // A job's own output is one.
  if (needs_source && paths.empty() && invocation.Value("config").empty()) {
    FailUsage("name a config, or files or folders of data", "for example: rules run runs/exp7");
  }
  Config config = names_config ? LoadConfigAndWarn(paths[0], invocation) : ChosenConfig(invocation);
  if (!names_config && !paths.empty()) {
    std::vector<SourceSpec> configured = std::exchange(config.sources, {});
    // Queries are no data of a run's own, and go with whichever is named.
    const auto queries = std::ranges::stable_partition(configured, std::not_fn(IsPrometheusSource));
    for (const std::string& path : paths) {
      config.sources.push_back(
          NamedSource(invocation, {configured.begin(), queries.begin()}, path));
    }
    config.sources.insert(config.sources.end(), queries.begin(), queries.end());
  }
  if (needs_source && config.sources.empty() && config.collectors.empty()) {
    throw LanguageError(config.origin, 0, "the config has no 'sources'",
                        "add 'sources: [{path: runs/exp7}]', or name the data after --config FILE");
  }
  for (SourceSpec& source : config.sources) ApplySourceOptions(invocation, source);
  if (const std::string fail_on = invocation.Value("fail-on"); !fail_on.empty()) {
    config.fail_on = ParseFailOn({fail_on});
  }
  if (const std::vector<std::string> given = invocation.Values("baseline"); !given.empty()) {
    config.baseline_paths.assign(given.begin(), given.end());
  }
  return config;
}

size_t Jobs(const Invocation& invocation) {
  constexpr size_t kMostJobs = 256;
  constexpr size_t kMostByDefault = 16;  // Memory bandwidth runs out before cores do.
  const std::string text = invocation.Value("jobs");
  if (text.empty()) return std::min(AvailableCores(), kMostByDefault);
  size_t jobs = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, jobs).ptr != end || jobs < 1 || jobs > kMostJobs) {
    FailUsage("--jobs cannot be '" + text + "'", "give a whole number from 1 to 256");
  }
  return jobs;
}

Option TextOrJsonOption() { return {"format", "FORMAT", "How to print", {"text", "json"}}; }

Option ConfigOption() { return {"config,c", "FILE", "Use this config's rules and names"}; }

Option FailOnOption() {
  return {"fail-on",
          "SEVERITY",
          "The least severity that gives exit status 1 (default: warning)",
          {"info", "warning", "critical", "never"}};
}

Option BaselineOption() {
  return {"baseline", "PATH", "Also judge against known-good runs, or a file of them", {}, true};
}

ExitCode ExitCodeOf(Verdict verdict) {
  if (verdict == Verdict::kFailed) return kExitAlert;
  return verdict == Verdict::kPassed ? kExitPassed : kExitNotJudged;
}

Option PackOption() {
  return {"pack", "PACK", "Add this pack of rules: a name or a YAML file", {}, true};
}

std::vector<Option> WithTargetOptions(std::vector<Option> own) {
  own.push_back(ConfigOption());
  own.push_back({"include", "GLOB", "Also read these files or folders, as if named", {}, true});
  own.push_back({"exclude", "GLOB", "Skip these files or folders", {}, true});
  own.push_back({"step", "NAME", "The column or key that holds the step"});
  own.push_back({"pattern", "REGEX", "Read console lines by this expression's named groups"});
  own.push_back({"jobs,j", "N", "Threads that read (default: the cores, up to 16)"});
  return own;
}

Config LoadConfigAndWarn(const std::string& path, const Invocation& invocation) {
  Config config = LoadConfig(path, invocation.origins, PacksOf(invocation));
  for (const LanguageError& warning : config.warnings) {
    invocation.console.err << invocation.origins.Describe(warning, "warning") << "\n";
  }
  return config;
}

Config ChosenConfig(const Invocation& invocation) {
  const std::string path = invocation.Value("config");
  return path.empty() ? DefaultConfig(invocation.origins, PacksOf(invocation))
                      : LoadConfigAndWarn(path, invocation);
}

Target::Target(const Invocation& invocation, std::span<const std::string> paths, Doubtful doubtful)
    : console_(invocation.console),
      config_(ConfigFor(invocation, paths)),
      pipeline_(config_, storage_, Jobs(invocation), doubtful) {}

void Target::ShowProgress() {
  ProgressBar& bar =
      progress_.emplace(console_.err, console_.err_terminal, pipeline_.found().bytes);
  pipeline_.OnProgress([&bar](uint64_t bytes) { bar.Advance(bytes); });
}

void Target::HideProgress() {
  pipeline_.OnProgress(nullptr);
  progress_.reset();
}

ExitCode Target::ReportFailures(bool with_problems) const {
  if (with_problems) {
    for (const Problem& problem : pipeline_.AllProblems()) {
      console_.err << "rules: " << Printable(Describe(problem)) << "\n";
    }
  }
  const std::vector<std::string> failures = pipeline_.Failures();
  for (const std::string& failure : failures)
    console_.err << "rules: " << Printable(failure) << "\n";
  return failures.empty() ? kExitPassed : kExitNotJudged;
}

}  // namespace trainrules
