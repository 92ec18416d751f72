#include "readers/tables/file_names.h"

#include <string_view>

#include "model/text.h"
#include "readers/tables/column_names.h"

namespace trainrules::tables {

Mode ModeOfFile(const std::filesystem::path& path) {
  const std::string name = path.filename();
  std::string words = " " + Words(name.substr(0, name.find('.'))) + " ";
  for (const std::string_view filler : {" log ", " logs ", " metrics ", " history ", " results "}) {
    if (const size_t at = words.find(filler); at != std::string::npos) {
      words.erase(at, filler.size() - 1);
    }
  }
  return Trim(words).find(' ') == std::string::npos ? ModeNamedIn(words) : Mode::kNone;
}

ExportedTag TagOfExport(const std::filesystem::path& path) {
  constexpr std::string_view kRun = "run-";
  constexpr std::string_view kTag = "-tag-";
  const std::string name = (path.extension() == ".gz" ? path.stem() : path).stem();
  const size_t tag = name.find(kTag, kRun.size());
  if (!name.starts_with(kRun) || tag == std::string::npos) return {name};
  const std::string run = name.substr(kRun.size(), tag - kRun.size());
  ExportedTag exported{name.substr(tag + kTag.size()), run == "." ? "" : run};
  if (ModeNamedIn(exported.tag) == Mode::kNone) {
    exported.mode = ModeOfFile(run.substr(run.rfind('_') + 1));
  }
  return exported;
}

}  // namespace trainrules::tables
