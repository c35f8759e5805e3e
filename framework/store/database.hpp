#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace rib {

/// Asked now and then while another program has the store locked. Without one, the wait goes on.
using MustStop = std::function<bool()>;

/// The wait for a locked store was given up. Nothing was written.
class StoreBusy : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An SQLite connection. Failures are exceptions that name the file; a damaged file is an InputError.
class Database {
 public:
  Database(const std::filesystem::path& path, bool create, MustStop must_stop = {});

  /// A copy that only this process sees, and that ends with it.
  [[nodiscard]] Database private_copy() const;
  /// Replaces the contents of one of `target`'s databases, such as "main", by this one's.
  void copy_to(const Database& target, const char* schema) const;

  void execute(std::string_view script) const;
  [[nodiscard]] bool is_private() const;
  [[nodiscard]] std::int64_t last_row_id() const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  friend class Statement;
  friend class Transaction;
  /// Sleeps between attempts, and says why once that takes long.
  struct Waiter {
    std::string file;
    MustStop must_stop;
    bool is_enabled = true;
    bool has_said = false;

    /// Returns false to give up.
    bool wait(int attempts);
  };

  /// An empty `file` is a private one.
  Database(const std::filesystem::path& path, const std::string& file, bool create, MustStop must_stop);
  void check(int result) const;

  std::filesystem::path path_;
  std::unique_ptr<Waiter> waiter_;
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
  void add(std::monostate unknown);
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
  explicit Transaction(const Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() const { database_.execute("COMMIT"); }

 private:
  const Database& database_;
};

}  // namespace rib
