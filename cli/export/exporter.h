#pragma once

#include <deque>
#include <ostream>
#include <set>

#include "cli/config/config.h"
#include "cli/export/file_index.h"

namespace trainrules {

// Prints one run's samples for another program, which may ask again as the files grow.
class Exporter {
 public:
  struct Settings {
    std::string run;  // Empty for the only run, or the one at the top of the source.
    size_t jobs = 1;
    bool on_request = false;  // If not, each sample comes with its elements.
  };

  // All but `settings` must outlive it.
  Exporter(const Config& config, const Storage& storage, Settings settings, std::ostream& out);

  // Prints what is new since the last call, and then a line on the state of the job. Returns why
  // nothing can be read, if so. Throws UsageError if it cannot tell which run is meant.
  std::vector<std::string> PrintNews();
  void PrintElements(size_t series, SamplePlace place, size_t file);

 private:
  const RunPlan* ChooseRun(const Discovery& found);
  void PrintFile(const FilePlan& plan, std::vector<Problem>& problems);
  size_t Introduce(const Series& recorded, const FilePlan& plan);
  void PrintCollections(const std::filesystem::path& trial);

  const Config& config_;
  const Storage& storage_;
  Settings settings_;
  std::ostream& out_;
  ThreadPool pool_;
  std::deque<FileIndex> files_;
  std::map<std::filesystem::path, size_t> file_numbers_;
  std::vector<SeriesKey> series_;
  std::map<std::pair<SeriesKey, std::vector<std::string>>, size_t> series_numbers_;
  std::set<std::filesystem::path> described_trials_;
};

}  // namespace trainrules
