#include "readers/format.h"

#include <utility>

#include "readers/io/gzip.h"
#include "readers/remote/paths.h"
#include "readers/streamed_reader.h"

namespace trainrules {

std::filesystem::path NormalPath(const std::filesystem::path& path) {
  const std::filesystem::path normal =
      NormalForm(IsRemote(path) ? path : std::filesystem::absolute(path.empty() ? "." : path));
  return normal.has_filename() ? normal : normal.parent_path();
}

Candidate::Candidate(std::filesystem::path path, const SourceSpec& source, bool named)
    : path_(std::move(path)), absolute_(NormalPath(path_)), source_(source), named_(named) {}

std::string_view Candidate::head() {
  if (!head_) {
    try {
      ReadHead(head_.emplace());
    } catch (const ReadError& error) {
      error_ = error.what();
    }
  }
  return *head_;
}

void Candidate::ReadHead(std::string& head) {
  if (named_ && IsPipe(path_)) {
    std::unique_ptr<ByteStream> pipe = StreamPipe(path_);
    pipe->FillTo(kHeadBytes, head);
    if (StartsLikeGzip(head)) {
      pipe = Gunzip(Prepend(std::exchange(head, {}), std::move(pipe)));
      try {
        pipe->FillTo(kHeadBytes, head);
      } catch (const ReadError& error) {
        error_ = error.what();  // The reader meets it again after the head.
      }
    }
    pipe_ = std::make_shared<std::unique_ptr<ByteStream>>(Prepend(head, std::move(pipe)));
    return;
  }
  const auto read = [this] { return LocalStorage().Open(path_)->ReadString(0, kHeadBytes); };
  try {
    head = read();
  } catch (const ReadError&) {
    if (!IsRemote(path_)) throw;
    head = read();  // It may have been replaced since it was listed, which is known by now.
  }
  gzipped_ = StartsLikeGzip(head);
  if (!gzipped_) return;
  head.clear();
  if (Content()->FillTo(kHeadBytes, head) == Flow::kCutOff) error_ = "the gzip data is cut off";
}

bool Candidate::is_pipe() {
  head();
  return pipe_ != nullptr;
}

std::unique_ptr<ByteStream> Candidate::Content() {
  static const LocalStorage storage;
  head();
  return gzipped_ ? Gunzip(StreamFile(storage, path_)) : StreamFile(storage, path_);
}

ReaderFactory Candidate::Unpacking(ReaderFactory open) {
  if (!is_pipe() && !gzipped_) return open;
  return [open = std::move(open), path = path_, pipe = pipe_](const ReadContext& context,
                                                              const Origin& origin) {
    auto stream = pipe ? std::move(*pipe) : Gunzip(StreamFile(context.storage, path));
    if (!stream) throw ReadError("a pipe can be read only once; save it to a file");
    return ReadFromStream(path, std::move(stream), context,
                          [&](const ReadContext& unpacked) { return open(unpacked, origin); });
  };
}

}  // namespace trainrules
