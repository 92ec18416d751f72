#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "readers/format.h"
#include "readers/tables/row_reader.h"

namespace trainrules::tables {

// The start of a candidate, as text.
class Head {
 public:
  explicit Head(Candidate& file);
  Head(const Head&) = delete;
  Head& operator=(const Head&) = delete;

  // As LineReader counts them. None for a binary file.
  const std::vector<std::string_view>& lines() const { return lines_; }
  bool ends_with_line_ending() const { return text_.ends_with('\n') || text_.ends_with('\r'); }
  // Whether the file goes on, so that the last line may be only a part.
  bool is_cut() const { return is_cut_; }

 private:
  std::string text_;
  std::vector<std::string_view> lines_;
  bool is_cut_;
};

// Comments and Markdown's code fences.
bool IsRemark(std::string_view line);

// Tells a training log from a data set, by the rows at the start of a file.
class Survey {
 public:
  explicit Survey(const Candidate& file) : file_(file) {}

  void AddHeader(std::span<const std::string_view> names);
  // Only cells with numbers count: a data set's "step" or "loss" may hold prose.
  void AddRow(std::span<const std::string_view> names, std::span<const Cell> cells);
  // The head ends inside the first row, so more columns may follow.
  void MarkCut() { is_cut_ = true; }

  // The claim that passes over a file that should not be read.
  std::optional<Claim> Refusal() const;
  TableSpec Spec(const Notation& notation) const;
  Claim ClaimWith(ReaderFactory open) const;

 private:
  static constexpr int kRisesOfAnAxis = 4;

  bool MayBeSetting(std::string_view name) const;
  void AddName(std::string_view name);

  const Candidate& file_;
  bool has_step_ = false;
  bool has_measure_ = false;
  bool has_loss_ = false;
  std::set<std::string> measures_;
  bool has_value_ = false;
  bool has_wall_time_ = false;
  bool is_cut_ = false;
  int rises_ = 0;  // In a row, of a column that may be a setting.
  double last_count_ = kInfinity;
};

}  // namespace trainrules::tables
