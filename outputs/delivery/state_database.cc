#include "outputs/delivery/state_database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "model/text.h"
#include "outputs/delivery/setting.h"

namespace trainrules {
namespace {

constexpr int kApplicationId = 0x54524C53;  // "TRLS"
constexpr std::array<std::string_view, 2> kStates = {"firing", "resolved"};
constexpr std::array<std::string_view, 4> kStatuses = {"pending", "sent", "folded", "refused"};

constexpr std::string_view kSchema = R"(
  CREATE TABLE notices (
    alert TEXT NOT NULL, state TEXT NOT NULL, job TEXT NOT NULL, rule TEXT NOT NULL,
    run TEXT NOT NULL, severity TEXT NOT NULL, caused_by TEXT NOT NULL, is_over INTEGER NOT NULL,
    raised_at REAL NOT NULL, heading TEXT NOT NULL, message TEXT NOT NULL, text TEXT NOT NULL,
    json TEXT NOT NULL, PRIMARY KEY (alert, state));
  CREATE TABLE deliveries (
    alert TEXT NOT NULL, state TEXT NOT NULL, output TEXT NOT NULL, status TEXT NOT NULL,
    PRIMARY KEY (alert, state, output));
  CREATE TABLE stages (
    alert TEXT NOT NULL, action TEXT NOT NULL, stage TEXT NOT NULL, detail TEXT NOT NULL,
    PRIMARY KEY (alert, action, stage));
)";

[[noreturn]] void Fail(sqlite3* database) {
  std::string message = sqlite3_errmsg(database);
  const int code = sqlite3_errcode(database);
  const int cause = sqlite3_system_errno(database);
  if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause != 0) {
    message += ": " + std::generic_category().message(cause);
  }
  throw std::runtime_error(message);
}

template <typename Row>
void MoveToEnd(std::vector<Row>& from, std::vector<Row>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

}  // namespace

void StateRows::Append(StateRows later) {
  MoveToEnd(later.notices, notices);
  MoveToEnd(later.deliveries, deliveries);
  MoveToEnd(later.stages, stages);
}

class StateDatabase::Statement {
 public:
  Statement(sqlite3* database, const char* sql) : database_(database) {
    if (sqlite3_prepare_v2(database, sql, -1, &statement_, nullptr) != SQLITE_OK) Fail(database);
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() { sqlite3_finalize(statement_); }

  bool Next() {
    const int code = sqlite3_step(statement_);
    if (code != SQLITE_ROW && code != SQLITE_DONE) Fail(database_);
    return code == SQLITE_ROW;
  }

  template <typename... Values>
  void Run(const Values&... values) {
    int index = 0;
    (Bind(++index, values), ...);
    Next();
    sqlite3_reset(statement_);
  }

  double Number(int column) { return sqlite3_column_double(statement_, column); }
  std::string Text(int column) {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {bytes, bytes + sqlite3_column_bytes(statement_, column)};
  }
  template <typename Enum>
  Enum Choice(int column, std::span<const std::string_view> names) {
    if (const auto chosen = EnumNamed<Enum>(names, Text(column))) return *chosen;
    throw std::runtime_error("it holds the unknown word '" + Text(column) + "'");
  }

 private:
  void Bind(int index, double number) { sqlite3_bind_double(statement_, index, number); }
  void Bind(int index, std::string_view text) {
    if (sqlite3_bind_text64(statement_, index, text.data(), text.size(), SQLITE_STATIC,
                            SQLITE_UTF8) != SQLITE_OK) {
      Fail(database_);
    }
  }

  sqlite3* database_;
  sqlite3_stmt* statement_ = nullptr;
};

StateDatabase::StateDatabase(const std::filesystem::path& path, bool can_lock)
    : database_(nullptr, sqlite3_close) {
  sqlite3* database = nullptr;
  const int code =
      sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &database,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, can_lock ? nullptr : "unix-none");
  database_.reset(database);
  if (code != SQLITE_OK) Fail(database);
  sqlite3_busy_timeout(database, 1000);  // Someone may be looking at it.
}

int64_t StateDatabase::Version() {
  Statement header(database_.get(),
                   "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                   "FROM pragma_application_id, pragma_user_version");
  header.Next();
  const auto version = static_cast<int64_t>(header.Number(1));
  if (version == 0 && header.Number(2) == 0) return 0;
  if (header.Number(0) != kApplicationId) throw DeliveryError("it is another program's database");
  if (version > kVersion) {
    throw DeliveryError(
        fmt::format("a later release wrote it, in format {}; this one reads formats up to {}",
                    version, kVersion));
  }
  return version;
}

void StateDatabase::Execute(const std::string& sql) {
  if (sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    Fail(database_.get());
  }
}

StateRows StateDatabase::Read() {
  using State = AlertChange::State;
  StateRows rows;
  if (Version() == 0) return rows;
  for (Statement row(database_.get(), "SELECT * FROM notices ORDER BY rowid"); row.Next();) {
    rows.notices.push_back({row.Text(0), row.Choice<State>(1, kStates), row.Text(2), row.Text(3),
                            row.Text(4), row.Choice<Severity>(5, SeverityNames()), row.Text(6),
                            row.Number(7) != 0, row.Number(8), row.Text(9), row.Text(10),
                            row.Text(11), row.Text(12)});
  }
  for (Statement row(database_.get(), "SELECT * FROM deliveries ORDER BY rowid"); row.Next();) {
    rows.deliveries.push_back({row.Text(0), row.Choice<State>(1, kStates), row.Text(2),
                               row.Choice<DeliveryStatus>(3, kStatuses)});
  }
  for (Statement row(database_.get(), "SELECT * FROM stages ORDER BY rowid"); row.Next();) {
    rows.stages.push_back({row.Text(0), row.Text(1), row.Text(2), row.Text(3)});
  }
  return rows;
}

void StateDatabase::Write(const StateRows& rows) {
  // A rollback journal, because a write-ahead log does not work on network file systems.
  Execute("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; BEGIN IMMEDIATE");
  if (Version() == 0)
    Execute(fmt::format("{} PRAGMA application_id = {}", kSchema, kApplicationId));
  // Also when there are no rows, which shows at the start whether the disk takes writes.
  Execute(fmt::format("PRAGMA user_version = {}", kVersion));

  Statement notices(database_.get(),
                    "INSERT OR IGNORE INTO notices VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
  for (const Notice& row : rows.notices) {
    notices.Run(row.id, NameOf(row.state), row.job, row.rule, row.run, NameOf(row.severity),
                row.caused_by, row.is_over ? 1.0 : 0.0, row.raised_at, row.heading, row.message,
                row.text, row.json);
  }
  Statement deliveries(database_.get(),
                       "INSERT INTO deliveries VALUES (?, ?, ?, ?) ON CONFLICT (alert, state, "
                       "output) DO UPDATE SET status = excluded.status");
  for (const DeliveryRow& row : rows.deliveries) {
    deliveries.Run(row.alert, NameOf(row.state), row.output,
                   kStatuses.at(static_cast<size_t>(row.status)));
  }
  Statement stages(database_.get(), "INSERT OR IGNORE INTO stages VALUES (?, ?, ?, ?)");
  for (const StageRow& row : rows.stages) stages.Run(row.alert, row.action, row.stage, row.detail);
  Execute("COMMIT");
}

}  // namespace trainrules
