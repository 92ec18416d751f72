#include "readers/tfprof/tfprof_format.h"

#include <algorithm>
#include <map>
#include <utility>

#include "model/text.h"
#include "readers/profiles/run_folder.h"
#include "readers/tfprof/profile_proto.h"
#include "readers/tfprof/report.h"
#include "readers/tfprof/run_metadata.h"
#include "readers/tfprof/wire.h"
#include "readers/whole_file_reader.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

enum class Encoding : uint8_t { kProfile, kRunMetadata, kRunMetadataText };

// The profile_N files of one folder, by N.
using Dumps = std::map<int64_t, fs::path>;

// Whether the name is the prefix and a number.
bool IsNumbered(std::string_view name, std::string_view prefix) {
  return name.size() > prefix.size() && name.starts_with(prefix) &&
         std::ranges::all_of(name.substr(prefix.size()), IsDigit);
}

class TfprofReader : public WholeFileReader {
 public:
  // `earlier` is the dump before this one, or empty.
  TfprofReader(fs::path path, Encoding encoding, fs::path earlier, const ReadContext& context,
               const Origin& origin)
      : WholeFileReader(std::move(path), context),
        encoding_(encoding),
        earlier_(std::move(earlier)),
        worker_(origin.worker) {}

 private:
  Progress OnContent(std::string_view bytes, bool is_complete, Batch& batch) override {
    if (encoding_ != Encoding::kProfile && !is_complete && !HasSettled(bytes.size())) {
      batch.wants_another_look = true;
      return Progress::kWaiting;
    }
    tfprof::Capture capture = Parse(bytes);
    if (capture.nodes.empty()) throw ReadError("it holds no operation");
    if (capture.may_lack_parts && !is_complete) throw ReadError("it is unfinished");
    const std::optional<std::set<int64_t>> repeated = EarlierSteps();
    if (!repeated) return Progress::kWaiting;
    const bool has_steps = !capture.steps.empty();
    for (const int64_t step : *repeated) capture.steps.erase(step);
    if (!capture.steps.empty() || !has_steps) {
      tfprof::Report(capture, path(), worker_, context().series, batch);
    }
    return Progress::kDone;
  }

  // A RunMetadata that is cut between two fields looks whole.
  bool HasSettled(size_t size) {
    constexpr int kIdleLooksToEnd = 5;
    idle_looks_ = std::exchange(last_size_, size) == size ? idle_looks_ + 1 : 0;
    return idle_looks_ > kIdleLooksToEnd;
  }

  tfprof::Capture Parse(std::string_view bytes) const {
    try {
      if (encoding_ == Encoding::kProfile) return tfprof::ParseProfileProto(bytes);
      const int64_t step = tfprof::StepInName(path().stem().native());
      return encoding_ == Encoding::kRunMetadata
                 ? tfprof::ParseRunMetadata(bytes, {}, step)
                 : tfprof::ParseRunMetadata(tfprof::RunMetadataFromText(bytes), {}, step);
    } catch (const protozero::exception&) {
      throw ReadError("the profile is cut off or corrupt");
    }
  }

  // A dump repeats all the steps of the one before. Nothing while that one is still arriving.
  std::optional<std::set<int64_t>> EarlierSteps() const {
    bool is_complete = true;
    try {
      if (!earlier_.empty()) {
        const auto file = context().storage.Open(earlier_);
        is_complete = file->complete();
        if (auto steps = tfprof::StepsInProfileProto(file->ReadString(0, kMostBytes))) return steps;
      }
    } catch (const ReadError&) {
      // Its own reader reports it, and its steps are taken from this one.
    } catch (const protozero::exception&) {
      // Likewise.
    }
    return is_complete ? std::optional(std::set<int64_t>()) : std::nullopt;
  }

  Encoding encoding_;
  fs::path earlier_;
  std::string worker_;
  size_t last_size_ = 0;
  int idle_looks_ = 0;
};

class TfprofFormat : public Format {
 public:
  std::string_view name() const override { return "tfprof"; }
  std::string_view description() const override {
    return "tfprof's profile_N files, and RunMetadata as binary or text";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string name = file.path().filename();
    const std::string_view head = file.head();
    // The first node may be longer than the head.
    const bool is_dump = IsNumbered(name, "profile_") && head.starts_with('\n');
    Encoding encoding = Encoding::kProfile;
    if (tfprof::StartsLikeRunMetadataText(head)) {
      encoding = Encoding::kRunMetadataText;
    } else if (tfprof::StartsLikeRunMetadata(head)) {
      encoding = Encoding::kRunMetadata;
    } else if (!is_dump && !tfprof::StartsLikeProfileProto(head)) {
      return std::nullopt;
    }

    const int64_t number = tfprof::StepInName(name);
    std::shared_ptr<Dumps> dumps;
    if (is_dump && encoding == Encoding::kProfile) {
      std::shared_ptr<Dumps>& of_folder = dumps_[file.absolute().parent_path()];
      if (!of_folder) of_folder = std::make_shared<Dumps>();
      (*of_folder)[number] = file.path();
      dumps = of_folder;
    }
    return Claim{.open =
                     [path = file.path(), encoding, dumps, number](const ReadContext& context,
                                                                   const Origin& origin) {
                       const bool follows = dumps && dumps->begin()->first < number;
                       return std::make_unique<TfprofReader>(
                           path, encoding, follows ? std::prev(dumps->find(number))->second : "",
                           context, origin);
                     },
                 .source = file.path(),
                 .folder = profiles::RunFolderOf(file)};
  }

 private:
  std::map<fs::path, std::shared_ptr<Dumps>> dumps_;  // Readers open once all have been offered.
};

}  // namespace

std::unique_ptr<Format> MakeTfprofFormat() { return std::make_unique<TfprofFormat>(); }

}  // namespace trainrules
