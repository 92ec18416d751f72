#include "readers/console/console_format.h"

#include <fmt/core.h>

#include <array>

#include "readers/console/captured_output.h"
#include "readers/console/console_reader.h"
#include "readers/console/probe.h"

namespace trainrules {
namespace {

using console::Finding;

Claim ClaimLog(const Candidate& file) {
  return {.open =
              [path = file.path(), source = file.source()](const ReadContext& context,
                                                           const Origin& origin) {
                return std::make_unique<console::ConsoleReader>(path, context, origin, source);
              },
          .source = file.path(),
          .folder = file.absolute().parent_path(),
          .is_told_by_name = true};
}

std::optional<Claim> RefuseOtherCompression(Candidate& file) {
  constexpr auto kMagic = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"xz", "\3757zXZ"}, {"zstd", "\x28\xB5\x2F\xFD"}, {"bzip2", "BZh"}});
  for (const auto& [program, magic] : kMagic) {
    if (!file.head().starts_with(magic)) continue;
    Claim claim = Claim::Skipped(fmt::format(
        "compressed with {0}, which is not read; try `{0} -dc FILE | rules run -`", program));
    if (console::IsNamedLikeLog(file)) claim.note = claim.skip_reason;
    return claim;
  }
  return std::nullopt;
}

// It is a console log whatever else the job printed, and from its first line on where it is named.
Claim ClaimCapturedOutput(Candidate& file) {
  if (!file.head().starts_with(console::kCapturedHeader)) {
    Claim claim = Claim::Skipped("a job's output in the format of a later release");
    claim.note = claim.skip_reason;
    return claim;
  }
  if (file.named() || console::SearchForMetrics(file) == Finding::kMetrics) return ClaimLog(file);
  return Claim::Skipped("a job's output, in which no line holds metrics");
}

class PatternFormat : public Format {
 public:
  std::string_view name() const override { return "console"; }
  std::string_view description() const override {
    return "lines that match --pattern or a source's `pattern`, where one is given";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    try {
      if (file.head().starts_with(console::kCapturedStart)) return ClaimCapturedOutput(file);
      if (file.source().pattern.empty() || !console::MayBeOutput(file)) return std::nullopt;
      if (console::SearchForMetrics(file) == Finding::kMetrics || file.is_pipe()) {
        return ClaimLog(file);
      }
    } catch (const ReadError& error) {
      return Claim{.skip_reason = error.what(), .note = std::string("not read: ") + error.what()};
    }
    return std::nullopt;
  }
};

class ConsoleFormat : public Format {
 public:
  std::string_view name() const override { return "console"; }
  std::string_view description() const override {
    return "console logs, with lines such as 'step 10 loss 0.532'";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    if (file.named() && console::IsCodeOrProse(file)) {
      return Claim::Skipped(
          "code or a document, by its name; if it is a log, pipe it to `rules run -`");
    }
    if (auto refusal = RefuseOtherCompression(file)) return refusal;
    if (!console::MayBeOutput(file)) return std::nullopt;
    if (!file.source().pattern.empty()) return Claim::Skipped("no line matches the pattern");
    if (file.is_pipe()) return ClaimLog(file);
    const Finding finding = console::SearchForMetrics(file);
    if (finding == Finding::kMetrics) return ClaimLog(file);
    if (finding == Finding::kNoneSoFar) {
      return Claim::Skipped("text with no metrics near its start; name it to search all of it");
    }
    if (!console::IsNamedLikeLog(file) || !file.error().empty()) return std::nullopt;
    return Claim::Skipped(
        "no line holds metrics as 'step 10 loss 0.532' does; --pattern reads other forms");
  }
};

}  // namespace

std::string PatternFault(const std::string& pattern) {
  try {
    console::MakeLineParser({.pattern = pattern});
    return "";
  } catch (const ReadError& error) {
    return error.what();
  }
}

std::unique_ptr<Format> MakePatternFormat() { return std::make_unique<PatternFormat>(); }
std::unique_ptr<Format> MakeConsoleFormat() { return std::make_unique<ConsoleFormat>(); }

}  // namespace trainrules
