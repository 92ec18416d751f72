#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "readers/json/list_framer.h"
#include "readers/json/record.h"
#include "readers/tables/row_reader.h"
#include "readers/text/line_reader.h"

namespace trainrules::json {

// Reads a JSON list of objects as the rows of a table.
class ListReader : public LineReader {
 public:
  // Is asked of each entry in turn.
  using SkipTest = std::function<bool(std::string_view entry)>;

  // `key` is as for ListFramer.
  ListReader(const tables::TableSpec& spec, std::string key, const ReadContext& context,
             const Origin& origin, SkipTest skips = nullptr);

 private:
  void OnLine(const Line& line, Batch& batch) override;
  void OnEnd(Batch& batch) override;

  ListFramer framer_;
  SkipTest skips_;
  Record record_;
  tables::RowReader rows_;
};

}  // namespace trainrules::json
