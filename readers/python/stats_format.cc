#include "readers/python/stats_format.h"

#include "readers/profiles/delivery.h"
#include "readers/profiles/run_folder.h"
#include "readers/python/call_stats.h"
#include "readers/whole_file_reader.h"

namespace trainrules {
namespace {

struct Profiler {
  std::string_view name;
  std::string_view description;
  std::string_view smdebug_file;
  bool (*starts_like)(std::string_view head);
  std::vector<Cost> (*parse)(std::string_view bytes);
};

// smdebug writes cprofile/NODE/RANGE/FILE, and in 2020 wrote cProfile/START_END_NODE_STEP/FILE.
std::string NodeInPath(const std::filesystem::path& file) {
  std::string above = file.parent_path().parent_path().filename();
  if (above != "cProfile" && above != "pyinstrument") return above;
  std::string range = file.parent_path().filename();
  range.resize(std::min(range.size(), range.rfind('_')));
  return range.substr(range.rfind('_') + 1);
}

class StatsReader : public WholeFileReader {
 public:
  StatsReader(const Profiler& profiler, std::filesystem::path path, std::string worker,
              const ReadContext& context)
      : WholeFileReader(std::move(path), context),
        profiler_(profiler),
        worker_(std::move(worker)) {}

 private:
  // Both formats mark their end.
  Progress OnContent(std::string_view bytes, bool /*is_complete*/, Batch& batch) override {
    Profile profile{.path = path(), .worker = worker_, .duration_us = 0};
    profile.costs[CostTable::kPython] = profiler_.parse(bytes);
    for (const Cost& cost : profile.costs[CostTable::kPython]) profile.duration_us += cost.self_us;
    profiles::Deliver(std::move(profile), context().series, batch);
    return Progress::kDone;
  }

  Profiler profiler_;
  std::string worker_;
};

class StatsFormat : public Format {
 public:
  explicit StatsFormat(const Profiler& profiler) : profiler_(profiler) {}

  std::string_view name() const override { return profiler_.name; }
  std::string_view description() const override { return profiler_.description; }

  std::optional<Claim> Recognise(Candidate& file) override {
    const bool from_smdebug = file.path().filename() == profiler_.smdebug_file;
    if (!from_smdebug && !profiler_.starts_like(file.head())) return std::nullopt;
    const std::string node = from_smdebug ? NodeInPath(file.absolute()) : "0";
    return Claim{.open =
                     [profiler = profiler_, path = file.path(), node](const ReadContext& context,
                                                                      const Origin& origin) {
                       return std::make_unique<StatsReader>(
                           profiler, path, origin.worker.empty() ? node : origin.worker, context);
                     },
                 .source = file.path(),
                 .folder = profiles::RunFolderOf(file)};
  }

 private:
  Profiler profiler_;
};

}  // namespace

std::unique_ptr<Format> MakeCProfileFormat() {
  return std::make_unique<StatsFormat>(Profiler{"cprofile", "the statistics of Python's cProfile",
                                                "python_stats", python::StartsLikeCProfile,
                                                python::ParseCProfile});
}

std::unique_ptr<Format> MakePyinstrumentFormat() {
  return std::make_unique<StatsFormat>(Profiler{"pyinstrument", "pyinstrument's JSON",
                                                "python_stats.json", python::StartsLikePyinstrument,
                                                python::ParsePyinstrument});
}

}  // namespace trainrules
