#pragma once

#include <filesystem>
#include <string>

#include "model/series.h"

// What the name of a table's file tells of its columns.
namespace trainrules::tables {

// "val.csv" and "train_log.jsonl" tell a mode; "test_of_new_optimizer.csv" does not.
Mode ModeOfFile(const std::filesystem::path& path);

struct ExportedTag {
  std::string tag;
  std::string run;
  Mode mode = Mode::kNone;
};

// TensorBoard's export has the tag only in the file's name: "run-train-tag-epoch_loss.csv".
ExportedTag TagOfExport(const std::filesystem::path& path);

}  // namespace trainrules::tables
