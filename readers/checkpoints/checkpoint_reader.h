#pragma once

#include <filesystem>
#include <optional>

#include "readers/checkpoints/blob_scan.h"
#include "readers/checkpoints/contents.h"
#include "readers/problem_log.h"
#include "readers/reader.h"

namespace trainrules::checkpoints {

struct CheckpointFile {
  std::filesystem::path path;
  int64_t step = kNoStep;
  std::string bare_name;  // For a tensor that has no name in the file.
};

// Gives a sample for each tensor of one file. It waits until the file is whole and then reads it
// in one turn, since trainers replace and delete their checkpoints.
class CheckpointReader : public Reader {
 public:
  CheckpointReader(CheckpointFile file, const ReadContext& context, Origin origin);

  Progress Read(uint64_t budget, Batch& batch) override;

 private:
  void ReadTensors(const ByteSource& file, const Contents& contents, Batch& batch);
  void Report(const Omission& omission, std::optional<uint64_t> offset, Batch& batch);
  void NoteUnsupported(const std::vector<Omission>& omissions, Batch& batch);
  std::string NameOr(const std::string& name) const;

  CheckpointFile file_;
  ReadContext context_;
  Origin origin_;
  ProblemLog problems_;
  uint64_t awaited_size_ = 0;
};

}  // namespace trainrules::checkpoints
