#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "readers/io/byte_stream.h"
#include "readers/reader.h"
#include "readers/source_spec.h"

namespace trainrules {

using ReaderFactory = std::function<std::unique_ptr<Reader>(const ReadContext&, const Origin&)>;

// A file that discovery offers to each format in turn.
class Candidate {
 public:
  static constexpr size_t kHeadBytes = 16 << 10;

  Candidate(std::filesystem::path path, const SourceSpec& source, bool named);

  // Valid only during discovery: a reader must copy what it needs.
  const SourceSpec& source() const { return source_; }
  // Whether the user asked for this very file. If not, it may be code, a config or a data set.
  bool named() const { return named_; }

  // As the user would type it.
  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& absolute() const { return absolute_; }
  // The first kHeadBytes, read on first use, and unpacked if the file is gzipped. Empty if the file
  // cannot be read: see error().
  std::string_view head();
  const std::string& error() const { return error_; }

  // Whether this is standard input or a named pipe, of which only head() can be seen in advance.
  bool is_pipe();
  // All of the unpacked content, for a format that must look past head(). Not for a pipe.
  std::unique_ptr<ByteStream> Content();
  // Puts gzip and pipes beneath a format's reader, which takes them for a file that grows.
  ReaderFactory Unpacking(ReaderFactory open);

 private:
  void ReadHead(std::string& head);

  std::filesystem::path path_;
  std::filesystem::path absolute_;
  const SourceSpec& source_;
  bool named_;
  std::optional<std::string> head_;
  std::string error_;
  bool gzipped_ = false;
  std::shared_ptr<std::unique_ptr<ByteStream>> pipe_;  // Shared until a reader takes it.
};

// A format's answer for a file that is its own.
struct Claim {
  // Empty for a file that is not read by itself: a helper of another file, or one to skip.
  ReaderFactory open;
  std::string skip_reason;
  // Why the file may be no part of a run, such as a data set. It then counts only when named.
  std::string doubt;
  std::string note;  // Said with the results, where a user should know that the file is left out.

  std::filesystem::path source;  // What users know it as: the file, or the folder of a trial.
  std::filesystem::path folder;  // Absolute. Its place decides the run, worker and mode.
  std::string label;
  // Files of one source are read one after another, in this order and then by name.
  int64_t order = 0;
  // Readings of the machine rather than the model, which belong to whichever run was going on.
  bool telemetry = false;
  std::optional<int64_t> resumable_step;  // Of a checkpoint that training could go on from.
  // For a log that people name themselves, so that its name may tell its experiment, worker or
  // mode.
  bool is_told_by_name = false;
  std::set<std::string> measures;  // Some of such a log's series, where its start shows them.
  // For a file that holds several runs, in place of `open`: a claim for each run, whose `folder`
  // is the file's path followed by the run's name.
  std::vector<Claim> parts;

  static Claim Skipped(std::string reason) { return {.skip_reason = std::move(reason)}; }
};

// Recognises one format. An object serves one discovery, and may remember what it was offered.
class Format {
 public:
  virtual ~Format() = default;

  virtual std::string_view name() const = 0;
  // What is looked for, in words for an error message.
  virtual std::string_view description() const = 0;
  virtual std::optional<Claim> Recognise(Candidate& file) = 0;
};

// Every format, the most particular first. A new format is a folder and a line in formats.cc.
std::vector<std::unique_ptr<Format>> AllFormats();

// Absolute, with no dots and no trailing slash. Links are kept, since their names can matter.
std::filesystem::path NormalPath(const std::filesystem::path& path);

}  // namespace trainrules
