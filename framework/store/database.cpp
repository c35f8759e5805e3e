#include "store/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rib {

// The path is absolute so that SQLite gives no meaning to names such as ":memory:".
Database::Database(const std::filesystem::path& path, bool create, MustStop must_stop)
    : Database(path, std::filesystem::absolute(path), create, std::move(must_stop)) {}

Database::Database(const std::filesystem::path& path, const std::string& file, bool create,
                   MustStop must_stop)
    : path_(path),
      waiter_(std::make_unique<Waiter>(Waiter{path, std::move(must_stop)})),
      connection_(nullptr, sqlite3_close) {
  // Readers open for writing too, where they may: undoing what a killed writer left takes a write.
  sqlite3* raw = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
  const int result = sqlite3_open_v2(file.c_str(), &raw, flags, nullptr);
  connection_.reset(raw);
  check(result);
  const auto on_busy = [](void* own, int attempts) {
    Waiter& waiter = *static_cast<Waiter*>(own);
    return waiter.is_enabled && waiter.wait(attempts) ? 1 : 0;
  };
  sqlite3_busy_handler(raw, on_busy, waiter_.get());
}

bool Database::Waiter::wait(int attempts) {
  constexpr int attempts_a_second = 100;
  // Even a command that must stop waits a moment, since most locks are brief.
  if (attempts >= attempts_a_second) {
    if (!std::exchange(has_said, true)) {
      fmt::print(stderr,
                 "Waiting for another program that has {} locked, as an open query or transaction does\n",
                 one_line(file));
    }
    if (must_stop && must_stop()) return false;
  }
  sqlite3_sleep(1000 / attempts_a_second);
  return true;
}

Database Database::private_copy() const {
  Database copy(path_, "", true, {});
  copy_to(copy, "main");
  return copy;
}

void Database::copy_to(const Database& target, const char* schema) const {
  sqlite3_backup* const backup =
      sqlite3_backup_init(target.connection_.get(), schema, connection_.get(), "main");
  if (backup == nullptr) target.check(sqlite3_errcode(target.connection_.get()));
  const int result = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  if (result == SQLITE_FULL || result == SQLITE_CANTOPEN || result == SQLITE_IOERR) {
    throw std::runtime_error(
        fmt::format("cannot make a temporary copy of {}: {}; set TMPDIR to a folder with room",
                    path_.native(), sqlite3_errstr(result)));
  }
  check(result);
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  if (result == SQLITE_BUSY)
    throw StoreBusy("stopped while another program had " + path_.native() + " locked");
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) {
    throw InputError(
        fmt::format("the store {} is truncated or damaged; copy it again, or use a new one", path_.native()));
  }
  std::string message = fmt::format("{}: {}", path_.native(), sqlite3_errmsg(connection_.get()));
  if (result == SQLITE_FULL || result == SQLITE_IOERR) {
    message +=
        "; what was stored before is safe: make room on its disk; rib run --resume then continues a batch";
  }
  throw std::runtime_error(message);
}

void Database::execute(std::string_view script) const {
  check(sqlite3_exec(connection_.get(), std::string(script).c_str(), nullptr, nullptr, nullptr));
}

bool Database::is_private() const { return *sqlite3_db_filename(connection_.get(), "main") == '\0'; }

std::int64_t Database::last_row_id() const { return sqlite3_last_insert_rowid(connection_.get()); }

Statement::Statement(const Database& database, std::string_view sql)
    : database_(database), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* raw = nullptr;
  database.check(sqlite3_prepare_v2(database.connection_.get(), sql.data(), static_cast<int>(sql.size()),
                                    &raw, nullptr));
  statement_.reset(raw);
}

void Statement::restart() {
  sqlite3_reset(statement_.get());
  bound_ = 0;
}

void Statement::add_integer(std::int64_t value) {
  database_.check(sqlite3_bind_int64(statement_.get(), ++bound_, value));
}

void Statement::add(std::monostate /*unknown*/) {
  database_.check(sqlite3_bind_null(statement_.get(), ++bound_));
}

void Statement::add(double value) { database_.check(sqlite3_bind_double(statement_.get(), ++bound_, value)); }

void Statement::add(std::string_view value) {
  const char* const text = value.empty() ? "" : value.data();  // a null pointer would bind NULL
  database_.check(
      sqlite3_bind_text64(statement_.get(), ++bound_, text, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool Statement::next() {
  const int result = sqlite3_step(statement_.get());
  database_.check(result);
  return result == SQLITE_ROW;
}

std::int64_t Statement::only_integer() {
  std::int64_t value = 0;
  if (!next()) database_.check(SQLITE_CORRUPT);
  read(value);
  restart();
  return value;
}

void Statement::get(int column, std::int64_t& value) const {
  value = sqlite3_column_int64(statement_.get(), column);
}

void Statement::get(int column, double& value) const {
  value = sqlite3_column_double(statement_.get(), column);
}

void Statement::get(int column, std::string& value) const {
  const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  value.assign(text != nullptr ? text : "",
               static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column)));
}

// SQLite's own waiting keeps new readers out meanwhile. So each attempt here gets the whole lock or holds
// none.
Transaction::Transaction(const Database& database) : database_(database) {
  Database::Waiter& waiter = *database.waiter_;
  waiter.is_enabled = false;
  int result = SQLITE_BUSY;
  for (int attempts = 0; result == SQLITE_BUSY && (attempts == 0 || waiter.wait(attempts)); ++attempts)
    result = sqlite3_exec(database.connection_.get(), "BEGIN EXCLUSIVE", nullptr, nullptr, nullptr);
  waiter.is_enabled = true;
  database.check(result);
}

Transaction::~Transaction() {
  sqlite3* const connection = database_.connection_.get();
  if (sqlite3_get_autocommit(connection) == 0)
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace rib
