#include "readers/console/console_format.h"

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
          .folder = file.absolute().parent_path()};
}

class PatternFormat : public Format {
 public:
  std::string_view name() const override { return "console"; }
  std::string_view description() const override {
    return "lines that match a source's `pattern`, where the config gives one";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    if (file.source().pattern.empty() || !console::MayBeOutput(file)) return std::nullopt;
    try {
      if (console::SearchForMetrics(file) == Finding::kMetrics || file.is_pipe()) {
        return ClaimLog(file);
      }
    } catch (const ReadError& error) {
      return Claim::Skipped(error.what());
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
        "no line holds metrics as 'step 10 loss 0.532' does; a source's `pattern` reads other "
        "forms");
  }
};

}  // namespace

std::unique_ptr<Format> MakePatternFormat() { return std::make_unique<PatternFormat>(); }
std::unique_ptr<Format> MakeConsoleFormat() { return std::make_unique<ConsoleFormat>(); }

}  // namespace trainrules
