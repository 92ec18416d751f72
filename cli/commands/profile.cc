#include <algorithm>
#include <charconv>

#include "cli/arguments.h"
#include "cli/commands/target.h"
#include "cli/config/embedded.h"
#include "cli/html_report.h"
#include "outputs/profile_json.h"
#include "outputs/profile_text.h"

namespace trainrules {
namespace {

size_t Top(const Invocation& invocation) {
  const std::string text = invocation.Value("top");
  if (text.empty()) return 10;
  size_t top = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, top);
  if (stop != end || error != std::errc()) {
    FailUsage("--top cannot be '" + text + "'", "give a whole number, or 0 for all rows");
  }
  return top == 0 ? SIZE_MAX : top;
}

std::optional<CostTable> View(const Invocation& invocation, const ProfileReport& report) {
  const std::string view = invocation.Value("view");
  if (view.empty()) return std::nullopt;
  if (view != "code") return view == "op" ? CostTable::kOpTypes : CostTable::kScopes;
  return report.costs[CostTable::kCode].empty() ? CostTable::kPython : CostTable::kCode;
}

// The profiles and the usage of all runs.
ProfileReport Read(Pipeline& pipeline) {
  std::vector<RunProfile> profiles;
  pipeline.OnProfile([&](const RunPlan& run, std::shared_ptr<const Profile> profile) {
    profiles.push_back({run.name, std::move(profile)});
  });
  UsageTally usage;
  for (const RunPlan& run : pipeline.found().runs) {
    SeriesTable series = pipeline.NewSeriesTable([](Series&) {});
    pipeline.Read(run, series,
                  [&](std::span<const Sample> samples) { usage.Add(run.name, samples); });
  }
  ProfileReport report = SumUpProfiles(std::move(profiles));
  report.usage = usage.Rows();
  return report;
}

// The same, in the pass that judges them for the page.
ProfileReport ReadAndJudge(HtmlReport& html, Report& judged) {
  std::vector<RunProfile> profiles;
  std::vector<Usage> usage;
  judged = html.JudgeRuns([&](const RunCharts& run) {
    std::ranges::copy(run.profiles(), std::back_inserter(profiles));
    std::ranges::move(run.usage().Rows(), std::back_inserter(usage));
  });
  std::ranges::stable_sort(usage, {}, &Usage::run);
  ProfileReport report = SumUpProfiles(std::move(profiles));
  report.usage = std::move(usage);
  return report;
}

// Sets `code` if there is nothing to report, or a path could not be read.
ProfileReport ReadProfiles(const Invocation& invocation, std::span<const std::string> paths,
                           Target& target, const std::function<ProfileReport()>& read,
                           ExitCode& code) {
  target.ShowProgress();
  ProfileReport report = read();
  target.HideProgress();
  report.sources = target.pipeline().found().sources;
  report.problems = target.pipeline().AllProblems();
  const bool with_problems = invocation.Value("format") != "json";
  if (target.ReportFailures(with_problems) != kExitPassed) {
    code = kExitNotJudged;
  } else if (report.profiles.empty() && report.usage.empty()) {
    invocation.console.err << "rules: no profile was read from "
                           << Printable(paths.empty() ? "the sources" : paths.front())
                           << "; take one with torch.profiler, tf.profiler or jax.profiler\n";
    code = kExitNotJudged;
  }
  return report;
}

ExitCode ShowProfile(const Invocation& invocation) {
  const size_t top = Top(invocation);
  ExitCode code = kExitPassed;
  Target target(invocation, invocation.operands);
  std::optional<HtmlReport> html;
  if (invocation.Has("html")) html.emplace(invocation, target);
  Report judged;
  const auto read = [&] { return html ? ReadAndJudge(*html, judged) : Read(target.pipeline()); };
  const ProfileReport report = ReadProfiles(invocation, invocation.operands, target, read, code);
  std::optional<ProfileReport> other;
  if (const auto paths = invocation.Values("diff"); !paths.empty()) {
    Target other_target(invocation, paths);
    const auto read_other = [&] { return Read(other_target.pipeline()); };
    other = ReadProfiles(invocation, paths, other_target, read_other, code);
  }
  if (html && !html->Write(judged, PageContent::Purpose::kProfile, other ? &*other : nullptr)) {
    code = kExitNotJudged;
  }

  Console& console = invocation.console;
  if (invocation.Value("format") == "json") {
    console.out << ProfileAsJson(report, other ? &*other : nullptr, top, Version());
    return code;
  }
  if ((report.profiles.empty() && (other || report.usage.empty())) ||
      (other && other->profiles.empty()))
    return code;
  const ProfileLayout layout{top, View(invocation, report)};
  if (layout.view && report.costs[*layout.view].empty()) {
    console.err << "rules: the profile has nothing for --view " << invocation.Value("view")
                << "; in PyTorch, with_stack=True records modules and code\n";
    return kExitNotJudged;
  }
  console.out << (other ? ProfileDiffAsText(report, *other, layout, console.out_terminal)
                        : ProfileAsText(report, layout, console.out_terminal));
  return code;
}

}  // namespace

Command ProfileCommand() {
  return {
      "profile",
      "TARGET...",
      0,
      SIZE_MAX,
      "Show where the time went, from a profiler's files",
      "It shows what each step is spent on, how busy each device is, and the operations and "
      "kernels that take longest. 'rules run' judges the same files, and says what to try.",
      WithTargetOptions(
          {TextOrJsonOption(),
           {"view", "VIEW", "Group by type of operation, scope or code", {"op", "scope", "code"}},
           {"top", "N", "Rows in each table (default: 10; 0 for all)"},
           {"diff", "OTHER", "Show what changed since this other profile"},
           HtmlOption()}),
      ShowProfile};
}

}  // namespace trainrules
