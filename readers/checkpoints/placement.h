#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace trainrules::checkpoints {

// What a checkpoint file's path tells of it.
struct Placement {
  std::optional<int64_t> step;
  bool step_is_sure = false;  // Not an epoch, nor a number that only may be a step.
  // The same for the shards of one model and for its saves at other steps, and for nothing else.
  std::string label;
  std::string stem;  // The file's name without its step and extension.
  std::filesystem::path run_folder;
};

// What is known of the file's content.
struct ContentHints {
  // In the name of a model, a number with no word such as "step" before it is a step too. In the
  // name of an array it more likely counts the samples of a data set.
  bool is_model = false;
  std::optional<int64_t> saved_step;
};

Placement PlaceCheckpoint(const std::filesystem::path& absolute, const ContentHints& hints);

// "model-00002-of-00004.safetensors".
struct Shard {
  std::string before;  // "model-".
  std::string after;   // "-of-00004.safetensors".
  size_t digits = 0;
  int count = 0;

  std::string NameOf(int number) const;
};

std::optional<Shard> ShardOf(const std::string& name);

// Whether trainers give such a name to a model: "last.ckpt", "pytorch_model.bin".
bool IsNamedAsModel(const std::filesystem::path& path);

}  // namespace trainrules::checkpoints
