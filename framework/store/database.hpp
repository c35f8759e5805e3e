#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace rib {

/// An SQLite connection. Failures are exceptions that name the file; a damaged file is an InputError.
class Database {
 public:
  Database(const std::filesystem::path& path, bool create);

  void execute(std::string_view script) const;
  [[nodiscard]] std::int64_t last_row_id() const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  friend class Statement;
  friend class Transaction;
  void check(int result) const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

class Statement {
 public:
  Statement(const Database& database, std::string_view sql);

  /// Starts over, with these values for its `?`s.
  template <class... Values>
  Statement& with(const Values&... values) {
    restart();
    (add(values), ...);
    return *this;
  }
  /// Gives the next `?` its value.
  template <std::integral Integer>
  void add(Integer value) {
    add_integer(static_cast<std::int64_t>(value));
  }
  void add(double value);
  void add(std::string_view value);

  /// Moves to the next row, if there is one. Also runs a statement that gives none.
  bool next();
  /// The first column of the only row.
  std::int64_t only_integer();

  /// Reads the current row's columns, from the first, into `values`.
  template <class... Values>
  void read(Values&... values) const {
    int column = 0;
    (get(column++, values), ...);
  }

 private:
  void restart();
  void add_integer(std::int64_t value);
  void get(int column, std::int64_t& value) const;
  void get(int column, double& value) const;
  void get(int column, std::string& value) const;

  const Database& database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

/// A write transaction, rolled back unless committed.
class Transaction {
 public:
  explicit Transaction(const Database& database) : database_(database) {
    database.execute("BEGIN IMMEDIATE");
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() const { database_.execute("COMMIT"); }

 private:
  const Database& database_;
};

}  // namespace rib
