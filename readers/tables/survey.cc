#include "readers/tables/survey.h"

#include <algorithm>

#include "model/text.h"
#include "readers/text/encoding.h"

namespace trainrules::tables {

Head::Head(Candidate& file)
    : text_(DecodeText(file.head())), is_cut_(file.head().size() >= 16'000) {
  constexpr size_t kBinaryTest = 16;
  const std::string_view text = text_;
  if (text.substr(0, kBinaryTest).find('\0') != std::string_view::npos) return;
  for (size_t start = 0; start < text.size();) {
    size_t end = start;
    while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
    lines_.push_back(text.substr(start, end - start));
    start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
}

bool IsRemark(std::string_view line) {
  line = Trim(line);
  return line.starts_with("//") || line.starts_with("```") || line.starts_with("# ");
}

// In a table of finished experiments, `epochs` is how long each one ran.
bool Survey::MayBeSetting(std::string_view name) const {
  const std::string lower = Lowercase(name);
  return (lower == "epochs" || lower == "steps") && lower != Lowercase(file_.source().step);
}

void Survey::AddName(std::string_view name) {
  const Meaning meaning = MeaningOf(name, file_.source().step);
  has_step_ = has_step_ || (meaning.is_axis() && !MayBeSetting(name));
  has_value_ = has_value_ || meaning.role == Role::kValue;
  has_wall_time_ = has_wall_time_ || (meaning.role == Role::kTime && Words(name) == "wall time");
  constexpr size_t kMostMeasures = 100;
  if ((meaning.role == Role::kMeasure || meaning.role == Role::kValue) && !name.empty() &&
      measures_.size() < kMostMeasures) {
    measures_.emplace(name);
  }
  has_loss_ = has_loss_ || NamesLoss(name);
  // A step column that the user set, or that only trainers write, is proof enough.
  const bool is_telling_step =
      meaning.is_axis() && (meaning.step_rank == Meaning::kRequestedStep ||
                            Words(name).ends_with("global step") || name.ends_with("timesteps"));
  has_measure_ = has_measure_ || is_telling_step || NamesTrainingMeasure(name) ||
                 (has_value_ && has_wall_time_);
}

void Survey::AddHeader(std::span<const std::string_view> names) {
  for (const std::string_view name : names) AddName(name);
}

void Survey::AddRow(std::span<const std::string_view> names, std::span<const Cell> cells) {
  if (has_step_ && has_measure_) return;
  const size_t count = std::min(names.size(), cells.size());
  for (size_t i = 0; i < count; ++i) {
    if (!IsKnown(cells[i].number)) continue;
    AddName(names[i]);
    if (!MayBeSetting(names[i])) continue;
    rises_ = cells[i].number > last_count_ ? rises_ + 1 : 0;
    last_count_ = cells[i].number;
    has_step_ = has_step_ || rises_ == kRisesOfAnAxis;
  }
  for (size_t i = 0; i < count && has_value_; ++i) {
    if (MeaningOf(names[i], {}).role == Role::kName) {
      has_measure_ = has_measure_ || NamesTrainingMeasure(cells[i].text);
    }
  }
}

std::optional<Claim> Survey::Refusal() const {
  if (file_.named() || (has_measure_ && (has_step_ || is_cut_))) return std::nullopt;
  Claim claim =
      Claim::Skipped(has_step_ ? "a table with no loss, score or learning rate; name it to read it"
                               : "a table with no step column; name it to read it");
  if (has_loss_) {
    claim.note = "not read: it has a loss but no step column; name the file, or set `step`";
  }
  return claim;
}

Claim Survey::ClaimWith(ReaderFactory open) const {
  return {.open = std::move(open),
          .source = file_.path(),
          .folder = file_.absolute().parent_path(),
          // TensorBoard's export has its run and tag in its name, which the reader takes apart.
          .is_told_by_name = !has_value_ || !has_wall_time_,
          .measures = measures_};
}

TableSpec Survey::Spec(const Notation& notation) const {
  return {file_.path(), file_.source().step, !file_.named() && !has_step_, notation};
}

}  // namespace trainrules::tables
