#include "readers/tfevents/event_format.h"

#include <algorithm>

#include "readers/io/files.h"
#include "readers/tfevents/event_reader.h"
#include "readers/tfevents/framing.h"
#include "readers/tfevents/wire.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;
using tfevents::kFooterBytes;
using tfevents::kHeaderBytes;

// Data sets use the same framing, so the version record must be there too.
bool StartsLikeEventFile(std::string_view head) {
  return head.size() > kHeaderBytes && tfevents::PayloadLength(head.data()) &&
         head.substr(0, 64).find("brain.Event:") != std::string_view::npos;
}

// The tag of the first scalar among the records that lie wholly in `head`, or "".
std::string FirstScalarTag(std::string_view head) {
  Series series;
  tfevents::EventDecoder decoder([&series](std::string_view tag, Kind kind, Mode) -> const Series& {
    if (series.name.empty() && kind == Kind::kScalar) series.name = tag;
    return series;
  });
  Batch batch;
  try {
    while (batch.samples.empty() && head.size() > kHeaderBytes) {
      const std::optional<uint64_t> length = tfevents::PayloadLength(head.data());
      if (!length || head.size() < kHeaderBytes + *length + kFooterBytes) break;
      decoder.Decode(head.substr(kHeaderBytes, *length), nullptr, batch);
      head.remove_prefix(kHeaderBytes + *length + kFooterBytes);
    }
  } catch (const std::exception&) {
    return "";  // The reader will report the damage.
  }
  return series.name;
}

// add_scalars(tag, {key: value}) writes each key to a folder of its own below the run's:
// `tag_key` in PyTorch, with `/` as `_`, and `tag/key` in tensorboardX.
void UndoScalarGroupFolder(const std::string& tag, Claim& claim) {
  if (tag.empty()) return;
  std::string flat = tag + "_";
  std::ranges::replace(flat, '/', '_');
  const std::string name = claim.folder.filename();
  const std::string parent = claim.folder.parent_path();
  fs::path run;
  std::string key;
  if (name.starts_with(flat)) {
    run = parent;
    key = name.substr(flat.size());
  } else if (parent.ends_with("/" + tag)) {
    run = parent.substr(0, parent.size() - tag.size() - 1);
    key = name;
  } else {
    return;
  }
  // The writer that made the folder has an event file of its own there.
  for (const fs::path& entry : EntriesOf(run)) {
    if (entry.filename().native().find("tfevents") != std::string::npos) {
      claim.folder = run;
      claim.label = key;
      return;
    }
  }
}

class TensorBoardFormat : public Format {
 public:
  std::string_view name() const override { return "tensorboard"; }
  std::string_view description() const override {
    return "TensorBoard event files (events.out.tfevents.*)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string name = file.path().filename();
    // The name counts too, so that a file with a damaged start is reported and not passed over.
    if (name.find("tfevents") == std::string::npos && !StartsLikeEventFile(file.head())) {
      return std::nullopt;
    }
    if (name.ends_with(".profile-empty")) return Claim::Skipped("a profiler's empty marker file");
    if (name.ends_with(".sagemaker-uploaded") || name.starts_with("._")) {
      return Claim::Skipped("a side file that a copying tool left");
    }

    Claim claim{.source = file.path(), .folder = file.absolute().parent_path()};
    UndoScalarGroupFolder(FirstScalarTag(file.head()), claim);
    const bool is_pointer = file.head().starts_with("version https://git-lfs");
    claim.open = [path = file.path(), is_pointer](const ReadContext& context,
                                                  const Origin& origin) {
      if (is_pointer)
        throw ReadError("this is a Git LFS pointer, not the data; run `git lfs pull`");
      return std::make_unique<tfevents::EventReader>(
          path, context,
          [&context, &origin](std::string_view tag, Kind kind, Mode mode) -> const Series& {
            return context.series.Intern({std::string(tag), origin.worker, "", origin.label,
                                          mode == Mode::kNone ? origin.mode : mode, kind});
          },
          origin.worker);
    };
    return claim;
  }
};

}  // namespace

std::unique_ptr<Format> MakeTensorBoardFormat() { return std::make_unique<TensorBoardFormat>(); }

}  // namespace trainrules
