#include "readers/streamed_reader.h"

#include "readers/io/stream_window.h"
#include "readers/problem_log.h"

namespace trainrules {
namespace {

class StreamedReader : public Reader {
 public:
  StreamedReader(const std::filesystem::path& path, std::unique_ptr<ByteStream> stream,
                 const ReadContext& context,
                 const std::function<std::unique_ptr<Reader>(const ReadContext&)>& open)
      : window_(path, std::move(stream), context.storage),
        context_{window_, context.pool, context.series, context.as_written},
        problems_(path),
        reader_(open(context_)) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    if (progress_ == Progress::kWaiting) window_.Advance(budget);
    // The next bytes are unpacked while these are parsed.
    context_.pool.ParallelFor(window_.flow() == Flow::kMore ? 2 : 1, [&](size_t part) {
      if (part == 0) progress_ = reader_->Read(budget, batch);
      if (part == 1) window_.Prefetch(budget);
    });
    if (progress_ == Progress::kDone) ReportEnd(batch);
    const bool has_more = progress_ == Progress::kWaiting && window_.flow() == Flow::kMore;
    return has_more ? Progress::kMore : progress_;
  }

 private:
  void ReportEnd(Batch& batch) {
    if (!window_.error().empty()) {
      problems_.Damage(batch, std::nullopt, window_.error());
    } else if (window_.flow() == Flow::kCutOff) {
      // Unlike half a line, this can hide any amount of what the job wrote.
      problems_.Damage(batch, window_.size(), "the gzip data is cut off; all before it was read");
    }
  }

  StreamWindow window_;
  ReadContext context_;
  ProblemLog problems_;
  std::unique_ptr<Reader> reader_;
  Progress progress_ = Progress::kWaiting;
};

}  // namespace

std::unique_ptr<Reader> ReadFromStream(
    const std::filesystem::path& path, std::unique_ptr<ByteStream> stream,
    const ReadContext& context,
    const std::function<std::unique_ptr<Reader>(const ReadContext&)>& open) {
  return std::make_unique<StreamedReader>(path, std::move(stream), context, open);
}

}  // namespace trainrules
