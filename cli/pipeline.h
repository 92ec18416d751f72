#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cli/config/config.h"
#include "readers/discovery.h"

namespace trainrules {

Discovery DiscoverSources(const Config& config, Doubtful doubtful = Doubtful::kSkip);
// Why some or all of the sources gave nothing to read, and what was looked for.
std::vector<std::string> FailuresOf(const Discovery& found);
void SortAndDropRepeats(std::vector<Problem>& problems);

// The one path from a config's sources to ordered samples, which every command takes.
class Pipeline {
 public:
  // Sets what is needed of a series, which starts as nothing.
  using NeedsDeclarer = std::function<void(Series&)>;
  using SampleSink = std::function<void(std::span<const Sample>)>;
  using ProfileSink = std::function<void(const RunPlan&, std::shared_ptr<const Profile>)>;

  // Finds the files. `config` and `storage` must outlive it.
  Pipeline(const Config& config, const Storage& storage, size_t jobs,
           Doubtful doubtful = Doubtful::kSkip);

  const Discovery& found() const { return found_; }
  ThreadPool& pool() { return pool_; }
  // Called, from any thread, with each count of bytes read.
  void OnProgress(std::function<void(uint64_t)> report) { report_progress_ = std::move(report); }
  // Called with each profile, on the thread that reads its run.
  void OnProfile(ProfileSink sink) { take_profile_ = std::move(sink); }

  // Holds the series of one run, and places new ones by the config's table of names.
  SeriesTable NewSeriesTable(NeedsDeclarer declare) const;
  // Several runs can be read at once.
  void Read(const RunPlan& run, SeriesTable& series, const SampleSink& sink);
  // File by file, with each record as it was written.
  void ReadAsWritten(const RunPlan& run,
                     const std::function<void(const FilePlan&, const Batch&)>& sink);

  // Of one run, or of all that have been read and of the search, in a fixed order.
  std::vector<Problem> ProblemsOf(const RunPlan& run) const;
  std::vector<Problem> AllProblems() const;
  std::vector<std::string> Failures() const { return FailuresOf(found_); }

 private:
  void Record(const RunPlan& run, const Batch& batch);
  size_t IndexOf(const RunPlan& run) const {
    return static_cast<size_t>(&run - found_.runs.data());
  }

  const Config& config_;
  const Storage& storage_;
  ThreadPool pool_;
  Discovery found_;
  std::function<void(uint64_t)> report_progress_;
  ProfileSink take_profile_;
  std::vector<std::vector<Problem>> problems_;  // By run.
};

}  // namespace trainrules
