#include "readers/json/list_format.h"

#include <algorithm>

#include "model/text.h"
#include "readers/json/list_reader.h"
#include "readers/tables/survey.h"

namespace trainrules {
namespace {

class JsonListFormat : public Format {
 public:
  std::string_view name() const override { return "json"; }
  std::string_view description() const override {
    return "a JSON list of objects with a step or epoch key and a loss or score";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    if (file.head().find('[') == std::string_view::npos) return std::nullopt;
    const tables::Head head(file);
    const auto first = std::ranges::find_if(head.lines(), [](std::string_view line) {
      return !Trim(line).empty() && !tables::IsRemark(line);
    });
    if (first == head.lines().end() || !Trim(*first).starts_with('[')) return std::nullopt;

    tables::Survey survey(file);
    json::ListFramer framer("");
    json::Record record;
    size_t records = 0;
    size_t others = 0;
    for (const std::string_view line : head.lines()) {
      framer.Add({line}, [&](std::string_view entry, tables::Position) {
        ++(record.Parse(entry) == json::Record::Status::kWhole ? records : others);
        survey.AddRow(record.names(), record.cells());
      });
    }
    if (records <= others) return std::nullopt;
    if (auto refusal = survey.Refusal()) return refusal;
    return survey.ClaimWith([spec = survey.Spec(tables::Notation::WithDecimalPoint())](
                                const ReadContext& context, const Origin& origin) {
      return std::make_unique<json::ListReader>(spec, "", context, origin);
    });
  }
};

}  // namespace

std::unique_ptr<Format> MakeJsonListFormat() { return std::make_unique<JsonListFormat>(); }

}  // namespace trainrules
