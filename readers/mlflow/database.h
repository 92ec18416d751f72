#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace trainrules {
class LocalCopy;
}  // namespace trainrules

namespace trainrules::mlflow {

// A query. All members throw ReadError.
class Statement {
 public:
  Statement(sqlite3* connection, const char* sql);

  // Parameters count from 1, and columns from 0. `text` must outlive the statement.
  void Bind(int parameter, int64_t number);
  void Bind(int parameter, std::string_view text);
  bool NextRow();

  int64_t Integer(int column) const;
  std::optional<double> Number(int column) const;  // Empty for null or text.
  std::string_view Text(int column) const;         // Valid until the next row.

 private:
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

// Reads a SQLite database that a job may be writing. It takes no lock, which could make the job's
// write fail, and it creates and changes no file. Instead it reads again if a write came between.
class Database {
 public:
  explicit Database(const std::filesystem::path& path);

  // Whether the tables and columns of this query exist. Never waits. Throws ReadError.
  bool Understands(const char* sql);

  // Calls `read` until a call has seen the database unchanged from start to end, so each call must
  // start afresh, and be short. Throws ReadError.
  void Read(const std::function<void(sqlite3*)>& read);

 private:
  // Differs after any commit. Empty in the middle of one.
  std::optional<std::string> Version() const;
  void Connect();
  void RefreshCopy();

  std::string remote_path_;  // If `path_` is that of a copy.
  std::shared_ptr<const LocalCopy> copy_;
  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::optional<std::string> connected_version_;
};

}  // namespace trainrules::mlflow
