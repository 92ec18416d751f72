#include "readers/stream.h"

#include <utility>

namespace trainrules {

Stream::Stream(const StreamPlan& plan, const ReadContext& context, uint64_t budget)
    : plan_(plan), context_(context), budget_(budget) {
  OpenMore();
}

Stream::~Stream() {
  for (OpenFile& file : open_) file.job->Cancel();
}

const FilePlan* Stream::Next(Batch& batch) {
  batch.Clear();
  if (open_.empty()) return nullptr;
  OpenFile& file = open_.front();
  const FilePlan* plan = file.plan;
  file.job->Wait();
  std::swap(batch, file.batch);
  if (file.progress == Progress::kDone) {
    open_.pop_front();
    OpenMore();
  } else {
    ReadAhead(file);
  }
  return plan;
}

void Stream::OpenMore() {
  for (; opened_ < plan_.size() && open_.size() < 2 * context_.pool.jobs(); ++opened_) {
    ReadAhead(open_.emplace_back(OpenFile{.plan = &plan_[opened_]}));
  }
}

void Stream::ReadAhead(OpenFile& file) {
  file.job = context_.pool.Submit([this, &file] {
    try {
      if (!file.reader) file.reader = file.plan->open(context_, file.plan->origin);
      file.progress = file.reader->Read(budget_, file.batch);
    } catch (const ReadError& error) {
      file.batch.problems.push_back(
          {Problem::Kind::kDamage, file.plan->path, std::nullopt, error.what()});
      file.progress = Progress::kDone;
    }
  });
}

}  // namespace trainrules
