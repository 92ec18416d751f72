#include "readers/checkpoints/checkpoint_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "model/text.h"
#include "readers/checkpoints/checkpoint_reader.h"
#include "readers/checkpoints/placement.h"
#include "readers/checkpoints/zip.h"
#include "readers/io/files.h"

namespace trainrules {
namespace checkpoints {
namespace {

namespace fs = std::filesystem;

bool HasCheckpointExtension(const fs::path& path) {
  const std::string extension = Lowercase(path.extension().native());
  return extension == ".safetensors" || extension == ".ckpt" || extension == ".pt" ||
         extension == ".pth" ||
         (extension == ".bin" && path.stem().string().starts_with("pytorch_model"));
}

bool IsTemporary(const fs::path& path) {
  const fs::path extension = path.extension();
  return extension == ".tmp" || extension == ".part" || extension == ".incomplete";
}

// What a file is that looks like a checkpoint, and is sound, but is in none of the formats here.
// Empty if it may be one of them, whole or ruined.
std::string_view OtherFormat(Candidate& file, Container container) {
  constexpr size_t kBytesToTell = 64;
  const std::string_view head = file.head();
  const fs::path extension = file.path().extension();
  // It starts as torch.save does, since it is many such files in a row.
  if (extension == ".distcp") return "a part of a torch.distributed.checkpoint folder";
  if (head.starts_with("version https://git-lfs")) return "a Git LFS pointer";
  if (head.size() < kBytesToTell || extension == ".safetensors") return "";
  if (container == Container::kOtherZip) {
    // PyTorch keeps every member in a folder.
    return FirstMemberName(head)->find('/') == std::string::npos ? "a zip file of another kind"
                                                                 : "";
  }
  if (container != Container::kUnknown || head.find_first_not_of('\0') >= kBytesToTell) return "";
  return head.starts_with('\x80') ? "a pickle that is not from torch.save"
                                  : "a file in another format than safetensors or torch.save";
}

std::string MissingShard(const fs::path& folder, const Shard& shard) {
  const auto exists = [&](int number) { return Exists(folder / shard.NameOf(number)); };
  // Most writers count from 1, and some from 0.
  const int first = exists(0) ? 0 : 1;
  for (int number = first; number < first + shard.count; ++number) {
    if (!exists(number)) return fmt::format("the shard {} is missing", shard.NameOf(number));
  }
  return "";
}

// A data set can have a "weight" too, but not as a part of something.
bool IsModelState(std::string_view name) {
  constexpr auto kMarks =
      std::to_array<std::string_view>({".weight", ".bias", ".kernel", "/kernel", ".exp_avg",
                                       ".momentum_buffer", ".square_avg", "state_dict."});
  const auto has = [name](std::string_view mark) { return name.find(mark) != std::string::npos; };
  return name.starts_with("model.") || std::ranges::any_of(kMarks, has);
}

// Empty if the file cannot be read.
std::optional<ContentHints> LookInside(const Candidate& file) {
  Contents contents;
  try {
    contents = ListContents(*LocalStorage().Open(file.path()));
  } catch (const ReadError&) {
    return std::nullopt;
  }
  std::vector<std::string_view> names;
  names.reserve(contents.tensors.size());
  for (const SavedTensor& tensor : contents.tensors) names.emplace_back(tensor.name);
  for (const Omission& omission : contents.unsupported) names.emplace_back(omission.name);
  for (const Omission& omission : contents.damaged) names.emplace_back(omission.name);
  std::erase(names, "");
  if (names.empty()) return ContentHints{};
  return ContentHints{.is_model = contents.has_state_dict || contents.step ||
                                  std::ranges::any_of(names, IsModelState) ||
                                  IsNamedAsModel(file.path()),
                      .saved_step = contents.step};
}

// The run's folder as the user would type it, or what they named inside it.
fs::path SourceOf(const Candidate& file, const fs::path& run_folder) {
  const fs::path below = run_folder.lexically_relative(NormalPath(file.source().path));
  if (below == "." || *below.begin() == "..") return file.source().path;
  return file.source().path / below;
}

class CheckpointFormat : public Format {
 public:
  std::string_view name() const override { return "checkpoint"; }
  std::string_view description() const override {
    return "checkpoints (safetensors, torch.save, Lightning, npy and npz)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const Container container = ContainerOf(file.head());
    const bool is_known = container != Container::kUnknown && container != Container::kOtherZip;
    if (!is_known && !HasCheckpointExtension(file.path())) return std::nullopt;
    if (const std::string_view other = OtherFormat(file, container); !other.empty()) {
      Claim claim = Claim::Skipped(fmt::format("{}, which is not read", other));
      if (is_known || IsNamedAsModel(file.path()) || PlaceCheckpoint(file.absolute(), {}).step) {
        if (FirstOfItsKind(file.absolute().parent_path(), other)) claim.note = claim.skip_reason;
      }
      return claim;
    }

    const bool is_numpy = container == Container::kNpy || container == Container::kNpz;
    ContentHints hints;
    Placement place = PlaceCheckpoint(file.absolute(), hints);
    if (!is_numpy && !place.step_is_sure) {
      const std::optional<ContentHints> inside = LookInside(file);
      // If a ruined file is a model, its reader will say what is wrong with it.
      hints = inside ? *inside : ContentHints{.is_model = IsLikelyAModel(file)};
      place = PlaceCheckpoint(file.absolute(), hints);
      if (hints.is_model) models_.emplace(place.run_folder, place.label);
    }

    const CheckpointFile checkpoint{file.path(), place.step.value_or(kNoStep), place.stem};
    Claim claim{.open =
                    [checkpoint](const ReadContext& context, const Origin& origin) {
                      return std::make_unique<CheckpointReader>(checkpoint, context, origin);
                    },
                .source = SourceOf(file, place.run_folder),
                .folder = place.run_folder,
                .label = place.label,
                // The final model comes last, so that an alert starts at the first bad step.
                .order = place.step.value_or(std::numeric_limits<int64_t>::max())};
    claim.is_checkpoint = true;
    if (place.step_is_sure && !is_numpy) claim.resumable_step = place.step;
    if (!place.step && !hints.is_model) {
      claim.doubt = is_numpy
                        ? "arrays without a step, which may be a data set"
                        : "has no step and shows no model, so it may be a data set or settings";
    }
    if (IsTemporary(file.path())) claim.doubt = "a temporary file, which may be unfinished";
    if (const auto shard = ShardOf(file.path().filename());
        shard && FirstOfItsKind(file.absolute().parent_path(), shard->NameOf(0))) {
      claim.note = MissingShard(file.path().parent_path(), *shard);
    }
    return claim;
  }

 private:
  // By its name, or as the next save of a model that was already found.
  bool IsLikelyAModel(const Candidate& file) const {
    const Placement place = PlaceCheckpoint(file.absolute(), {.is_model = true});
    return IsNamedAsModel(file.path()) || models_.contains({place.run_folder, place.label});
  }

  bool FirstOfItsKind(const fs::path& folder, std::string_view kind) {
    return seen_.emplace(folder, kind).second;
  }

  std::set<std::pair<fs::path, std::string>> seen_;
  std::set<std::pair<fs::path, std::string>> models_;  // Run folders and labels.
};

}  // namespace
}  // namespace checkpoints

std::unique_ptr<Format> MakeCheckpointFormat() {
  return std::make_unique<checkpoints::CheckpointFormat>();
}

}  // namespace trainrules
