#include "readers/json/lines_format.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "readers/json/record.h"
#include "readers/tables/survey.h"
#include "readers/text/line_reader.h"
#include "readers/text/own_output.h"

namespace trainrules {
namespace {

using json::Record;

// Empty for a line that is not meant as a record.
std::string_view RecordText(std::string_view line) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";  // Left by joining files.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return tables::IsRemark(line) ? std::string_view() : Trim(line);
}

class JsonLinesReader : public LineReader {
 public:
  JsonLinesReader(const tables::TableSpec& spec, const ReadContext& context, const Origin& origin)
      : LineReader(spec.path, context), rows_(spec, context, origin, problems()) {}

 private:
  void OnLine(const Line& line, Batch& batch) override {
    if (own_output_.Covers(line.text)) return;
    for (std::string_view text = RecordText(line.text); !text.empty();) {
      const Record::Status status = record_.Parse(text);
      if (status != Record::Status::kWhole) {
        Report(line, status, batch);
        return;
      }
      rows_.SetColumns(record_.names());
      rows_.Read(record_.cells(), {line.number, line.offset}, batch);
    }
  }

  void OnEnd(Batch& batch) override { rows_.Finish(batch); }

  void Report(const Line& line, Record::Status status, Batch& batch) {
    const bool is_unfinished = status == Record::Status::kUnfinished;
    // A file system may give zeros for a tail that is not yet written.
    if (!line.terminated && (is_unfinished || line.text.ends_with('\0'))) {
      problems().Note(batch, line.offset, "the last line is unfinished; all before it was read");
    } else {
      problems().Damage(batch, line.offset,
                        fmt::format("line {} was skipped: {}", line.number,
                                    is_unfinished ? "it ends inside a record" : record_.error()));
    }
  }

  OwnOutput own_output_;
  Record record_;
  tables::RowReader rows_;
};

class JsonLinesFormat : public Format {
 public:
  std::string_view name() const override { return "jsonl"; }
  std::string_view description() const override {
    return "JSON Lines with a step or epoch key and a loss or score";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    // A config may write its alerts beside the logs that they are about.
    if (file.head().starts_with(R"({"id": ")") &&
        file.head().find(R"("since_step": )") != std::string_view::npos) {
      return Claim::Skipped("alerts that trainrules wrote");
    }
    if (file.head().find('{') == std::string_view::npos) return std::nullopt;
    const tables::Head head(file);
    tables::Survey survey(file);
    OwnOutput own_output;
    Record record;
    size_t records = 0;
    size_t others = 0;
    for (const std::string_view& line : head.lines()) {
      std::string_view text = RecordText(line);
      if (own_output.Covers(line) || text.empty()) continue;
      // A JSON document that spans lines opens with a bracket by itself.
      if (records + others == 0 && (text == "{" || text.starts_with('['))) return std::nullopt;
      const Record::Status status = record.Parse(text);
      const bool goes_on = status == Record::Status::kUnfinished && !head.ends_with_line_ending() &&
                           &line == &head.lines().back();
      if (status != Record::Status::kWhole && !goes_on) {
        ++others;
        continue;
      }
      if (goes_on && records == 0 && head.is_cut()) survey.MarkCut();
      if (!goes_on || head.is_cut()) ++records;
      survey.AddRow(record.names(), record.cells());
    }
    // A console log may hold a few records among its lines.
    if (records == 0 || others > records) return std::nullopt;
    // json.dump ends no line: this is a config or a summary.
    const bool is_document = records == 1 && head.lines().size() == 1 &&
                             !head.ends_with_line_ending() &&
                             Lowercase(file.path().extension().native()) == ".json";
    if (is_document && !file.named()) {
      return Claim::Skipped("one JSON object; name it to read it");
    }
    if (auto refusal = survey.Refusal()) return refusal;
    return survey.ClaimWith([spec = survey.Spec(tables::Notation::WithDecimalPoint())](
                                const ReadContext& context, const Origin& origin) {
      return std::make_unique<JsonLinesReader>(spec, context, origin);
    });
  }
};

}  // namespace

std::unique_ptr<Format> MakeJsonLinesFormat() { return std::make_unique<JsonLinesFormat>(); }

}  // namespace trainrules
