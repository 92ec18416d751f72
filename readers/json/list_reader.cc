#include "readers/json/list_reader.h"

#include <fmt/core.h>

#include <utility>

#include "model/text.h"

namespace trainrules::json {

ListReader::ListReader(const tables::TableSpec& spec, std::string key, const ReadContext& context,
                       const Origin& origin, SkipTest skips)
    : LineReader(spec.path, context),
      framer_(std::move(key)),
      skips_(std::move(skips)),
      rows_(spec, context, origin, problems()) {}

void ListReader::OnLine(const Line& line, Batch& batch) {
  framer_.Add(line, [this, &batch](std::string_view entry, tables::Position position) {
    if (skips_ && skips_(entry)) return;
    if (record_.Parse(entry) == Record::Status::kWhole) {
      rows_.SetColumns(record_.names());
      rows_.Read(record_.cells(), position, batch);
    } else {
      problems().Damage(
          batch, position.offset,
          fmt::format("the entry at line {} was skipped: {}", position.line,
                      record_.error().empty() ? "a quote is not closed" : record_.error()));
    }
  });
}

void ListReader::OnEnd(Batch& batch) {
  rows_.Finish(batch);
  if (framer_.closed()) return;
  std::string_view rest = Trim(framer_.rest());
  const tables::Position position = framer_.position();
  // A lost bracket makes one entry of all that follow.
  if (record_.Parse(rest) == Record::Status::kBroken) {
    problems().Damage(batch, position.offset,
                      fmt::format("the entry at line {} and all after it were skipped: {}",
                                  position.line, record_.error()));
  } else {
    problems().Note(batch, position.offset, "the file is unfinished; its whole entries were read");
  }
}

}  // namespace trainrules::json
