#include "cli/commands/ci_reports.h"

#include <cstdlib>

#include "cli/commands/result_file.h"
#include "outputs/ci/github.h"
#include "outputs/ci/junit.h"
#include "outputs/ci/markdown.h"

namespace trainrules {

std::vector<Option> WithCiOptions(std::vector<Option> own) {
  own.push_back({"junit", "FILE", "Also write JUnit XML, with a test for each rule"});
  own.push_back({"markdown", "FILE", "Also write a summary in Markdown"});
  own.push_back({"github", "", "Annotate a GitHub Actions job, and add to its step summary"});
  return own;
}

std::string ForCiLog(const Invocation& invocation, std::string text) {
  // A line can start with a name from the data, and the runner takes "::" there for a command.
  const bool has_runner = invocation.Has("github") || std::getenv("GITHUB_ACTIONS") != nullptr;
  const bool may_command =
      text.find("::") != std::string::npos || text.find("##[") != std::string::npos;
  return has_runner && may_command ? WithCommandsStopped(text) : std::move(text);
}

bool WriteCiReports(const Invocation& invocation, const Report& report) {
  Console& console = invocation.console;
  bool all_written = true;
  const auto write = [&](const std::string& path, auto put, auto render) {
    try {
      if (!path.empty()) put(path, render(report));
    } catch (const std::runtime_error& error) {
      console.err << "rules: error: " << Printable(error.what()) << "\n";
      all_written = false;
    }
  };
  console.out.flush();
  write(invocation.Value("junit"), WriteResultFile, ReportAsJunit);
  write(invocation.Value("markdown"), WriteResultFile, ReportAsMarkdown);
  if (!invocation.Has("github")) return all_written;
  // The runner reads both streams, and JSON must have stdout to itself.
  (invocation.Value("format") == "json" ? console.err : console.out) << ReportAsAnnotations(report);
  const char* summary = std::getenv("GITHUB_STEP_SUMMARY");
  write(summary == nullptr ? "" : summary, AppendToResultFile, ReportAsMarkdown);
  return all_written;
}

}  // namespace trainrules
