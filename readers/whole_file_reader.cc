#include "readers/whole_file_reader.h"

namespace trainrules {

Progress WholeFileReader::Read(uint64_t /*budget*/, Batch& batch) {
  const auto file = context_.storage.Open(path_);
  const uint64_t had = bytes_.size();
  if (file->size() < had) throw ReadError("the file became shorter while it was read");
  if (file->size() > kMostBytes) throw ReadError("a file of this format may have at most 1 GiB");
  bytes_.resize(file->size());
  file->ReadAt(had, std::span(bytes_).subspan(had));
  batch.bytes += bytes_.size() - had;
  if (file->complete()) return OnContent(bytes_, /*is_complete=*/true, batch);
  has_failed_ = has_failed_ && bytes_.size() == had;
  try {
    if (!has_failed_) return OnContent(bytes_, /*is_complete=*/false, batch);
  } catch (const ReadError&) {
    has_failed_ = true;
  }
  return Progress::kWaiting;
}

}  // namespace trainrules
