#include "readers/tf_profile/capture_reader.h"

#include "readers/io/gzip.h"
#include "readers/profiles/delivery.h"
#include "readers/streamed_reader.h"
#include "readers/tf_profile/event_files.h"
#include "readers/tf_profile/message_file.h"

namespace trainrules::tf_profile {
namespace {

class CaptureReader : public Reader {
 public:
  CaptureReader(CaptureFiles files, const ReadContext& context, std::string worker)
      : files_(std::move(files)), context_(context), worker_(std::move(worker)) {
    const auto open = [this](const ReadContext& unpacked) {
      using Events = CaptureFiles::Events;
      const auto read = files_.events == Events::kXSpace
                            ? ReadXSpace
                            : (files_.events == Events::kJson ? ReadJsonTrace : ReadBinaryTrace);
      return read(files_.path, unpacked.storage, *capture_);
    };
    if (files_.events == CaptureFiles::Events::kNone) {
      capture_->is_read = true;
    } else if (files_.needs_gunzip) {
      events_ = ReadFromStream(files_.path, Gunzip(StreamFile(context.storage, files_.path)),
                               context, open);
    } else {
      events_ = open(context);
    }
  }

  Progress Read(uint64_t budget, Batch& batch) override {
    // Summaries alone say less than the trace that is most likely still to come.
    if (files_.events == CaptureFiles::Events::kNone &&
        !context_.storage.Open(files_.path)->complete()) {
      return Progress::kWaiting;
    }
    // A trace's reader goes on after its last event, to check what follows.
    const Progress progress = events_ ? events_->Read(budget, batch) : Progress::kDone;
    if (progress == Progress::kDone) events_.reset();
    if (!capture_ || !capture_->is_read) return progress;
    for (; next_summary_ < files_.summaries.size(); ++next_summary_) {
      if (const Progress own = ReadSummary(batch); own != Progress::kDone) return own;
      summary_.reset();
    }
    Finish(batch);
    return progress;
  }

 private:
  Progress ReadSummary(Batch& batch) {
    const Summaries::File kind = files_.summaries[next_summary_].first;
    const std::filesystem::path& path = files_.summaries[next_summary_].second;
    if (!summary_) summary_.emplace(path, context_.storage);
    try {
      return summary_->Read(UINT64_MAX, batch, [&](uint32_t field, std::string_view bytes) {
        summaries_.Add(kind, field, bytes);
        return false;
      });
    } catch (const ReadError& error) {
      ProblemLog(path).Damage(batch, std::nullopt, error.what());
      return Progress::kDone;
    }
  }

  void Finish(Batch& batch) {
    const std::unique_ptr<Capture> capture = std::move(capture_);
    Profile profile = capture->Analyse();
    if (!capture->is_whole) profiles::KeepOnlyStepTimes(profile);
    summaries_.Complete(profile);
    profile.path = files_.path;
    profile.worker = capture->host.empty() ? files_.host : capture->host;
    if (!worker_.empty()) profile.worker = worker_;
    if (capture->is_whole && profile.steps.empty()) {
      ProblemLog(files_.path)
          .Note(batch, std::nullopt,
                "the profile marks no steps: wrap each in tf.profiler.experimental.Trace or "
                "jax.profiler.StepTraceAnnotation, with step_num");
    }
    profiles::Deliver(std::move(profile), context_.series, batch);
  }

  CaptureFiles files_;
  ReadContext context_;
  std::string worker_;
  std::unique_ptr<Capture> capture_ = std::make_unique<Capture>();  // Null once it is delivered.
  std::unique_ptr<Reader> events_;
  Summaries summaries_;
  size_t next_summary_ = 0;
  std::optional<MessageFile> summary_;
};

}  // namespace

std::unique_ptr<Reader> ReadCapture(CaptureFiles files, const ReadContext& context,
                                    const Origin& origin) {
  return std::make_unique<CaptureReader>(std::move(files), context, origin.worker);
}

}  // namespace trainrules::tf_profile
