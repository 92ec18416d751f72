#include "readers/readings/readings_format.h"

#include <fmt/core.h>

#include "readers/json/record.h"
#include "readers/text/line_reader.h"

namespace trainrules {
namespace {

class ReadingsReader : public LineReader {
 public:
  ReadingsReader(const std::filesystem::path& path, const ReadContext& context,
                 const Origin& origin)
      : LineReader(path, context), given_worker_(origin.worker) {}

 private:
  void OnLine(const Line& line, Batch& batch) override {
    std::string_view text = line.text;
    if (text.empty()) return;
    const bool is_whole = record_.Parse(text) == json::Record::Status::kWhole;
    if (!is_whole && !line.terminated) {
      problems().Note(batch, line.offset, "the last line is unfinished; all before it was read");
    } else if (!is_whole || !line.text.starts_with(kReadingsStart)) {
      Skip(line, "it is no record of readings", batch);
    } else if (record_.cells().front().number != kReadingsVersion) {
      Skip(line, "it is in the format of a later release", batch);
    } else {
      AddValues(line, batch);
    }
  }

  // The values come after the keys that describe them.
  void AddValues(const Line& line, Batch& batch) {
    constexpr std::string_view kValues = "values/";
    SeriesKey key{.worker = given_worker_};
    double time = kUnknown;
    for (size_t i = 0; i < record_.names().size(); ++i) {
      const std::string_view name = record_.names()[i];
      const tables::Cell& cell = record_.cells()[i];
      if (name == "time") time = cell.number;
      if (name == "worker" && given_worker_.empty()) key.worker = cell.text;
      if (name == "device") key.device = cell.text;
      if (name == "label") key.label = cell.text;
      if (!name.starts_with(kValues)) continue;
      const double value = IsKnown(cell.number) ? cell.number : notation_.Read(cell.text).number;
      if (!IsKnown(value)) return Skip(line, "a value is not a number", batch);
      key.name = name.substr(kValues.size());
      const Series& series =
          context().series.Intern(key, [] { return std::vector<std::string>{"telemetry"}; });
      batch.AddScalar(&series, value, kNoStep, time);
    }
  }

  void Skip(const Line& line, std::string_view cause, Batch& batch) {
    problems().Damage(batch, line.offset,
                      fmt::format("line {} was skipped: {}", line.number, cause));
  }

  std::string given_worker_;
  json::Record record_;
  tables::Notation notation_ = tables::Notation::WithDecimalPoint();
};

class ReadingsFormat : public Format {
 public:
  std::string_view name() const override { return kReadingsFormat; }
  std::string_view description() const override {
    return "readings of GPUs and hosts that `rules exec` or `rules watch` saved";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    if (!file.head().starts_with(kReadingsStart)) return std::nullopt;
    return Claim{.open =
                     [path = file.path()](const ReadContext& context, const Origin& origin) {
                       return std::make_unique<ReadingsReader>(path, context, origin);
                     },
                 .source = file.path(),
                 .folder = file.absolute().parent_path(),
                 .telemetry = true};
  }
};

}  // namespace

std::unique_ptr<Format> MakeReadingsFormat() { return std::make_unique<ReadingsFormat>(); }

}  // namespace trainrules
