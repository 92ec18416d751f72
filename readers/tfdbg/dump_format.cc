#include "readers/tfdbg/dump_format.h"

#include <algorithm>

#include "readers/tfdbg/op_reader.h"

namespace trainrules {
namespace {

using tfdbg::FileSet;
using tfdbg::Part;

// A script that is run again writes a new set beside the old one. Returns the first set of this
// set's job, if that job is not the first that its host ran here.
std::optional<FileSet> FirstSetOfLaterJob(const FileSet& set) {
  const LocalStorage storage;
  const std::optional<std::string> run_id = tfdbg::RunIdOf(set, storage);
  const std::vector<FileSet> sets = tfdbg::SetsIn(set.folder);
  for (auto first = sets.begin(); first != sets.end(); ++first) {
    const bool shares_id = run_id && !run_id->empty() && tfdbg::RunIdOf(*first, storage) == run_id;
    if (*first != set && !shares_id) continue;
    const auto on_its_host = [&](const FileSet& earlier) { return earlier.host == first->host; };
    if (std::any_of(sets.begin(), first, on_its_host)) return *first;
    break;
  }
  return std::nullopt;
}

class TfdbgFormat : public Format {
 public:
  std::string_view name() const override { return "tfdbg2"; }
  std::string_view description() const override {
    return "TensorFlow debugger dumps (tfdbg_events.*)";
  }

  // Only their names tie a set's files together, and any of them may still be empty.
  std::optional<Claim> Recognise(Candidate& file) override {
    const auto parsed = tfdbg::ParseDumpPath(file.path());
    if (!parsed) return std::nullopt;
    const FileSet& set = parsed->first;
    const Part part = parsed->second;
    if (part != Part::kExecution && part != Part::kTraces) return Claim();

    Claim claim{.source = file.path(), .folder = file.absolute().parent_path()};
    if (const auto first = FirstSetOfLaterJob(set)) claim.folder /= first->stem;
    claim.open = [set, part](const ReadContext& context, const Origin& origin) {
      return tfdbg::MakeOpReader(set, part, context, origin);
    };
    return claim;
  }
};

}  // namespace

std::unique_ptr<Format> MakeTfdbgFormat() { return std::make_unique<TfdbgFormat>(); }

}  // namespace trainrules
