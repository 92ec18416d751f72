#include "readers/mlflow/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <chrono>
#include <exception>
#include <thread>

#include "model/text.h"
#include "readers/io/storage.h"
#include "readers/remote/local_copy.h"
#include "readers/remote/paths.h"

namespace trainrules::mlflow {
namespace {

namespace fs = std::filesystem;

constexpr auto kPatience = std::chrono::seconds(5);
constexpr int kLongestValue = 16 << 20;

[[noreturn]] void Fail(sqlite3* connection) {
  throw ReadError(fmt::format("the database cannot be read: {}", sqlite3_errmsg(connection)));
}

// SQLite's lock-free file layer, made unable to write: even for a read-only connection, SQLite
// would create, open for writing and delete the write-ahead log.
const char* ReadOnlyFileSystem() {
  static sqlite3_vfs* const kBase = sqlite3_vfs_find("unix-none");
  if (kBase == nullptr) throw ReadError("this build of SQLite cannot read without locking");
  static sqlite3_vfs read_only = [] {
    sqlite3_vfs copy = *kBase;
    copy.zName = "trainrules-read-only";
    copy.xOpen = [](sqlite3_vfs*, const char* name, sqlite3_file* file, int flags, int* given) {
      // A file without a name is SQLite's own scratch space.
      if (name != nullptr) {
        flags = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) | SQLITE_OPEN_READONLY;
      }
      return kBase->xOpen(kBase, name, file, flags, given);
    };
    copy.xDelete = [](sqlite3_vfs*, const char*, int) { return SQLITE_READONLY; };
    return copy;
  }();
  [[maybe_unused]] static const int kRegistered = sqlite3_vfs_register(&read_only, 0);
  return read_only.zName;
}

// Empty if there is no such file.
std::string Head(const std::string& path) {
  constexpr uint64_t kHeaderBytes = 100;
  try {
    return LocalStorage().Open(path)->ReadString(0, kHeaderBytes);
  } catch (const ReadError&) {
    return "";
  }
}

// The header has a count of commits, or in a write-ahead log of the times that it started over.
std::string Stamp(const std::string& path) {
  std::error_code ignored;
  return fmt::format("{} {} {}", fs::file_size(path, ignored),
                     fs::last_write_time(path, ignored).time_since_epoch().count(), Head(path));
}

std::string FileUri(std::string_view path) {
  std::string uri = "file:";
  for (const char c : path) {
    const bool plain = IsLetter(c) || IsDigit(c) || c == '/';
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return uri;
}

}  // namespace

Statement::Statement(sqlite3* connection, const char* sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(connection, sql, -1, &prepared, nullptr) != SQLITE_OK) Fail(connection);
  statement_.reset(prepared);
}

void Statement::Bind(int parameter, int64_t number) {
  sqlite3_bind_int64(statement_.get(), parameter, number);
}

void Statement::Bind(int parameter, std::string_view text) {
  sqlite3_bind_text(statement_.get(), parameter, text.data(), static_cast<int>(text.size()),
                    nullptr);
}

bool Statement::NextRow() {
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) Fail(sqlite3_db_handle(statement_.get()));
  return result == SQLITE_ROW;
}

int64_t Statement::Integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::optional<double> Statement::Number(int column) const {
  const int type = sqlite3_column_type(statement_.get(), column);
  if (type != SQLITE_FLOAT && type != SQLITE_INTEGER) return std::nullopt;
  return sqlite3_column_double(statement_.get(), column);
}

std::string_view Statement::Text(int column) const {
  const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return text == nullptr ? "" : text;
}

Database::Database(const fs::path& path) : connection_(nullptr, sqlite3_close) {
  if (IsRemote(path)) {
    remote_path_ = path;
    RefreshCopy();
    return;
  }
  // The journal lies beside the file itself, and not beside a link to it.
  std::error_code error;
  path_ = fs::canonical(path, error);
  if (error) throw ReadError(error.message());
}

void Database::RefreshCopy() {
  if (remote_path_.empty()) return;
  copy_ = LocalCopy::Of(remote_path_, {"-wal", "-journal"});
  path_ = copy_->path();
}

bool Database::Understands(const char* sql) {
  Connect();
  try {
    const Statement statement(connection_.get(), sql);
    return true;
  } catch (const ReadError&) {
    if (sqlite3_errcode(connection_.get()) == SQLITE_ERROR) return false;
    throw;
  }
}

void Database::Read(const std::function<void(sqlite3*)>& read) {
  RefreshCopy();
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  bool ever_settled = false;
  do {
    if (const std::optional<std::string> version = Version()) {
      ever_settled = true;
      std::exception_ptr failure;
      try {
        if (version != connected_version_) Connect();
        connected_version_ = version;
        read(connection_.get());
      } catch (const ReadError&) {
        failure = std::current_exception();  // Half of a write looks like damage.
      }
      if (Version() == version) {
        if (failure) std::rethrow_exception(failure);
        return;
      }
    }
    connected_version_.reset();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  } while (std::chrono::steady_clock::now() < deadline);
  throw ReadError(ever_settled
                      ? "the database is written without a pause; read a copy, or try later"
                      : "a write to the database was interrupted; open it once with MLflow or "
                        "sqlite3, which undoes that write");
}

std::optional<std::string> Database::Version() const {
  const auto stamp = [this] { return Stamp(path_) + Stamp(path_ + "-wal"); };
  std::string before = stamp();
  // A journal's header is zero until the database itself is about to change.
  const std::string journal = Head(path_ + "-journal");
  if ((!journal.empty() && journal.front() != '\0') || stamp() != before) return std::nullopt;
  return before;
}

void Database::Connect() {
  connected_version_.reset();
  // An immutable database is read without its write-ahead log.
  std::error_code error;
  const bool has_log = fs::file_size(path_ + "-wal", error) > 0 && !error;
  const std::string uri = FileUri(path_) + (has_log ? "" : "?immutable=1");
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(uri.c_str(), &opened,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                                     ReadOnlyFileSystem());
  connection_.reset(opened);
  if (result != SQLITE_OK) Fail(opened);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, kLongestValue);
  // A view could compute without end.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // This keeps the log's index in memory, and not in a shared file.
  if (has_log) Statement(opened, "PRAGMA locking_mode = EXCLUSIVE").NextRow();
}

}  // namespace trainrules::mlflow
