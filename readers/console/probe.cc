#include "readers/console/probe.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "readers/console/captured_output.h"
#include "readers/console/line_parser.h"
#include "readers/text/encoding.h"
#include "readers/text/line_endings.h"
#include "readers/text/own_output.h"

namespace trainrules::console {
namespace {

// In lower case, without ".gz".
std::filesystem::path PlainName(const Candidate& file) {
  const std::filesystem::path name = Lowercase(file.path().filename().native());
  return name.extension() == ".gz" ? name.stem() : name;
}

// `extensions` has a space on each side of each.
bool HasExtension(const std::filesystem::path& name, std::string_view extensions) {
  return name.has_extension() &&
         extensions.find(" " + name.extension().native() + " ") != std::string_view::npos;
}

// Counts lines of metrics among the lines of a text.
class Tally {
 public:
  explicit Tally(const SourceSpec& source)
      : parser_(MakeLineParser(source)),
        has_own_keys_(!source.pattern.empty() || !source.step.empty()) {}

  void Add(std::string_view text) {
    const bool worth_parsing = has_own_keys_ || MentionsMetric(text);
    LineEndings endings(text, Encoding::kUtf8);
    for (size_t start = 0; start < text.size() && metric_lines_ < kPlenty;) {
      const size_t end = std::min(endings.Next(start), text.size());
      const std::string_view line = text.substr(start, end - start);
      start = end + 1;
      if (own_output_.Covers(line) || line.empty() || line.starts_with(kTimeMark)) continue;
      ++lines_;
      const ParsedLine* parsed = worth_parsing ? parser_->Parse(line) : nullptr;
      if (parsed != nullptr &&
          (!parsed->readings.empty() || (parsed->fault_is_damage && !parsed->fault.empty())))
        ++metric_lines_;
    }
  }

  bool any() const { return metric_lines_ > 0; }
  bool plenty() const { return metric_lines_ >= kPlenty; }
  // Prose may quote a few lines of a log.
  bool dense() const { return metric_lines_ >= 2 && metric_lines_ * 4 >= lines_; }

 private:
  static constexpr uint64_t kPlenty = 10;

  // Much faster than parsing, and false for most text that is no log.
  static bool MentionsMetric(std::string_view text) {
    constexpr auto kParts = std::to_array<std::string_view>(
        {"oss", "OSS", "trl", "nll", "NLL", "norm",   "Norm",   "ward",
         "acc", "Acc", "ACC", "ppl", "PPL", "erplex", "mse",    "MSE",
         "mae", "MAE", "bpb", "bpc", "lr",  "LR",     "earning"});
    return std::ranges::any_of(
        kParts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
  }

  std::unique_ptr<LineParser> parser_;
  OwnOutput own_output_;
  bool has_own_keys_;
  uint64_t lines_ = 0;
  uint64_t metric_lines_ = 0;
};

}  // namespace

bool IsCodeOrProse(const Candidate& file) {
  constexpr std::string_view kExtensions =
      " .py .pyi .pyx .ipynb .sh .bash .zsh .bat .ps1 .sbatch .slurm .c .cc .cpp .cxx .h .hpp .cu"
      " .cuh .rs .go .java .scala .js .ts .tsx .jsx .lua .jl .r .m .rb .pl .sql .proto .cmake .mk"
      " .in .patch .diff .md .markdown .mdx .qmd .rst .rmd .adoc .org .tex .bib .html .htm .css"
      " .svg .yaml .yml .toml .ini .cfg .conf .gin .lock .pbtxt .prototxt ";
  constexpr auto kPatterns = std::to_array<std::string_view>(
      {"readme*", "licen?e*", "changelog*", "notes", "notes.txt", "makefile", "dockerfile",
       "cmakelists.txt", "*.rst.txt", "*.md.txt", "*.py.*", "*.py~", "*.md~", "metadata",
       "pkg-info"});
  const std::filesystem::path name = PlainName(file);
  const auto fits = [&](std::string_view pattern) { return GlobMatches(pattern, name.native()); };
  return HasExtension(name, kExtensions) ||
         (std::ranges::any_of(kPatterns, fits) && !IsNamedLikeLog(file));
}

bool IsNamedLikeLog(const Candidate& file) {
  constexpr auto kPatterns = std::to_array<std::string_view>(
      {"*.log", "*.log.*", "log", "log.*", "log_*", "log-*", "*_log", "*_log.*", "*-log.*", "*.out",
       "*.err", "*stdout*", "*stderr*", "slurm-*"});
  const std::filesystem::path name = PlainName(file);
  const std::string extension = name.extension();
  // PBS and Grid Engine write "job.o1234".
  const bool is_job_output = extension.size() > 2 && (extension[1] == 'o' || extension[1] == 'e') &&
                             std::all_of(extension.begin() + 2, extension.end(), IsDigit);
  return is_job_output || std::ranges::any_of(kPatterns, [&](std::string_view pattern) {
           return GlobMatches(pattern, name.native());
         });
}

bool MayBeOutput(Candidate& file) {
  constexpr std::string_view kData = " .json .jsonl .ndjson .csv .tsv .arff .xml ";
  if (IsCodeOrProse(file) || (!file.named() && HasExtension(PlainName(file), kData))) return false;
  const std::string text = DecodeText(file.head());
  // A job may print its own script first.
  if (text.empty() || (text.starts_with("#!") && !file.is_pipe() && !IsNamedLikeLog(file))) {
    return false;
  }
  // Zeros alone do not make it binary: NFS and log rotation leave runs of them in logs.
  const auto is_binary = [](char c) { return (c > 0 && c < '\a') || (c > '\r' && c < '\x1B'); };
  return std::ranges::count_if(text, is_binary) * 100 <= std::ssize(text);
}

Finding SearchForMetrics(Candidate& file) {
  constexpr size_t kBlockBytes = 64 << 10;
  constexpr size_t kLongestLine = 1 << 20;
  Tally tally(file.source());
  if (file.is_pipe()) {
    tally.Add(DecodeText(file.head()));
    return tally.any() ? Finding::kMetrics : Finding::kNoneSoFar;
  }
  const bool expected = file.named() || IsNamedLikeLog(file);
  const uint64_t limit = file.named() ? UINT64_MAX : (expected ? 64 << 20 : 256 << 10);
  const ByteOrderMark mark = ReadByteOrderMark(file.head());
  const auto content = file.Content();
  std::string text;
  for (uint64_t searched = 0; searched < limit; searched += kBlockBytes) {
    std::string block;
    bool at_end = true;
    try {
      at_end = content->FillTo(kBlockBytes, block) != Flow::kMore;
    } catch (const ReadError&) {
      // What came before the damage decides, and the reader reports the damage.
    }
    if (searched == 0) block.erase(0, mark.length);
    if (mark.encoding == Encoding::kUtf8) {
      text += block;
    } else {
      AppendUtf16(block, mark.encoding, text);
    }
    const size_t whole =
        at_end || text.size() > kLongestLine ? text.size() : text.find_last_of("\r\n") + 1;
    tally.Add(std::string_view(text).substr(0, whole));
    text.erase(0, whole);
    if (tally.plenty() || (tally.any() && (expected || !file.source().pattern.empty())))
      return Finding::kMetrics;
    if (at_end) return tally.dense() ? Finding::kMetrics : Finding::kNone;
  }
  return Finding::kNoneSoFar;
}

}  // namespace trainrules::console
