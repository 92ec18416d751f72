#include "readers/mlflow/sqlite_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "model/text.h"
#include "readers/mlflow/database.h"
#include "readers/mlflow/metric.h"
#include "readers/problem_log.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;
using mlflow::Database;
using mlflow::Statement;

constexpr const char* kRunsQuery =
    "SELECT rowid, run_uuid, name, lifecycle_stage = 'deleted',"
    " EXISTS (SELECT 1 FROM metrics WHERE metrics.run_uuid = runs.run_uuid)"
    " FROM runs WHERE rowid > ?1 ORDER BY rowid LIMIT ?2";
// In the order of writing, which needs no sort and lets later rows be found by their number.
constexpr const char* kMetricsQuery =
    "SELECT rowid, key, value, is_nan, step, timestamp"
    " FROM metrics WHERE run_uuid = ?3 AND rowid > ?1 ORDER BY rowid LIMIT ?2";

// Goes through the rows of one of those queries, a page at a time.
template <typename Row>
class Pager {
 public:
  // Returns whether more rows may follow. `Row::From` copies the statement's current row.
  bool Next(Database& database, const char* query, std::string_view run, size_t most) {
    constexpr size_t kFewestRows = 16;
    size_t limit = 0;
    database.Read([&](sqlite3* connection) {
      // A shorter read has a better chance to fit between two writes.
      limit = std::max(limit == 0 ? most : limit / 2, kFewestRows);
      rows_.clear();
      Statement statement(connection, query);
      statement.Bind(1, last_);
      statement.Bind(2, static_cast<int64_t>(limit));
      if (!run.empty()) statement.Bind(3, run);
      while (statement.NextRow()) rows_.push_back(Row::From(statement));
    });
    if (!rows_.empty() && rows_.back().number <= last_) {
      throw ReadError("the database cannot be read: its rows are out of order");
    }
    if (!rows_.empty()) last_ = rows_.back().number;
    return rows_.size() == limit;
  }

  const std::vector<Row>& rows() const { return rows_; }

 private:
  std::vector<Row> rows_;
  int64_t last_ = std::numeric_limits<int64_t>::min();
};

struct RunRow {
  static RunRow From(const Statement& row) {
    return {row.Integer(0), std::string(row.Text(1)), std::string(row.Text(2)), row.Integer(3) != 0,
            row.Integer(4) != 0};
  }

  // Names repeat, and ids tell people nothing.
  std::string Title() const {
    std::string title = name.empty() ? id : name + "-" + id.substr(0, 8);
    std::ranges::replace(title, '/', '_');
    return title;
  }

  int64_t number = 0;
  std::string id;
  std::string name;
  bool deleted = false;
  bool has_metrics = false;
};

struct MetricRow {
  static MetricRow From(const Statement& row) {
    // SQL has neither NaN nor infinity, so MLflow stores a flag and the largest number.
    std::optional<double> value = row.Integer(3) != 0 ? kNan : row.Number(2);
    if (value && std::abs(*value) == std::numeric_limits<double>::max()) {
      value = std::copysign(kInfinity, *value);
    }
    return {row.Integer(0), std::string(row.Text(1)), value, row.Integer(4), row.Integer(5)};
  }

  int64_t number = 0;
  std::string name;
  std::optional<double> value;
  int64_t step = 0;
  int64_t milliseconds = 0;
};

class RunReader : public Reader {
 public:
  RunReader(const fs::path& path, std::string run, const ReadContext& context, Origin origin)
      : path_(path),
        run_(std::move(run)),
        context_(context),
        origin_(std::move(origin)),
        database_(path),
        problems_(path) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    constexpr uint64_t kRowBytes = 64;
    const bool complete = context_.storage.Open(path_)->complete();
    const bool more = pager_.Next(database_, kMetricsQuery, run_, budget / kRowBytes);
    for (const MetricRow& row : pager_.rows()) {
      if (!row.value) {
        problems_.Damage(batch, std::nullopt,
                         fmt::format("row {} of the table 'metrics' was skipped: the value of '{}' "
                                     "is not a number",
                                     row.number, row.name));
        continue;
      }
      mlflow::Metric& metric =
          metrics_.try_emplace(row.name, row.name, context_, origin_).first->second;
      metric.Add(*row.value, row.step, row.milliseconds, batch);
      if (!metric.is_system()) problems_.PassedStep(row.step);
    }
    batch.bytes += pager_.rows().size() * kRowBytes;
    if (more) return Progress::kMore;
    return complete ? Progress::kDone : Progress::kWaiting;
  }

 private:
  fs::path path_;
  std::string run_;
  const ReadContext& context_;
  Origin origin_;
  Database database_;
  Pager<MetricRow> pager_;
  ProblemLog problems_;
  std::map<std::string, mlflow::Metric> metrics_;
};

Claim ClaimRun(const Candidate& file, const RunRow& run) {
  if (run.deleted) return Claim::Skipped("the run " + run.Title() + " is deleted in MLflow");
  if (!run.has_metrics) return Claim::Skipped("the run " + run.Title() + " has no metrics");
  return {.open =
              [path = file.path(), id = run.id](const ReadContext& context, const Origin& origin) {
                return std::make_unique<RunReader>(path, id, context, origin);
              },
          .source = file.path(),
          .folder = file.absolute() / run.Title()};
}

Claim ClaimRuns(const Candidate& file, Database& database) {
  constexpr size_t kRunsPerPage = 1024;
  Claim claim;
  Pager<RunRow> pager;
  for (bool more = true; more;) {
    more = pager.Next(database, kRunsQuery, "", kRunsPerPage);
    for (const RunRow& run : pager.rows()) claim.parts.push_back(ClaimRun(file, run));
  }
  if (std::ranges::none_of(claim.parts, [](const Claim& run) { return bool(run.open); })) {
    return Claim::Skipped("an MLflow database whose runs are all deleted or without metrics");
  }
  return claim;
}

class SqliteStoreFormat : public Format {
 public:
  std::string_view name() const override { return "mlflow-sqlite"; }
  std::string_view description() const override { return "MLflow SQLite stores (mlflow.db)"; }

  std::optional<Claim> Recognise(Candidate& file) override {
    if (!file.head().starts_with("SQLite format 3")) return std::nullopt;
    try {
      Database database(file.path());
      if (!MayBeStore(file, database)) return Claim::Skipped("a SQLite database, but not MLflow's");
      return ClaimRuns(file, database);
    } catch (const ReadError& error) {
      // The reader raises it as damage.
      return Claim{.open = [error](const ReadContext&, const Origin&) -> std::unique_ptr<Reader> {
                     throw error;
                   },
                   .source = file.path(),
                   .folder = file.absolute()};
    }
  }

 private:
  static bool MayBeStore(Candidate& file, Database& database) {
    try {
      return database.Understands(kRunsQuery) && database.Understands(kMetricsQuery);
    } catch (const ReadError&) {
      // It is damaged, or in the middle of a write. Another program's is of no concern.
      const std::string name = Lowercase(file.path().filename().native());
      return file.named() || name.find("mlflow") != std::string::npos ||
             name.find("mlruns") != std::string::npos ||
             file.head().find("run_uuid") != std::string_view::npos;
    }
  }
};

}  // namespace

std::unique_ptr<Format> MakeMlflowSqliteFormat() { return std::make_unique<SqliteStoreFormat>(); }

}  // namespace trainrules
