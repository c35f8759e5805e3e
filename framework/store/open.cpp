// Opening a store: telling ours from other files, and creating one.

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <random>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "store/profile_store.hpp"
#include "store/scripts.hpp"
#include "store/store.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view application_id = "RIB1";
constexpr std::int64_t application_id_number = 0x52494231;
constexpr std::size_t application_id_offset = 68;
constexpr std::string_view kept_suffix = ".rib-kept";

/// Reads the header itself, because SQLite may write to another program's database just by opening it.
void require_ours_or_empty(const fs::path& path) {
  std::string header;
  try {
    if (fs::exists(path) && !fs::is_regular_file(path))
      throw InputError(path.native() + " is not a RIB store, nor a file");
    header = FileDescriptor::open(path, O_RDONLY).read_up_to(application_id_offset + application_id.size());
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot open the store {}: {}", path.native(), error.code().message()));
  }
  if (header.empty() || (header.starts_with("SQLite format 3") && header.ends_with(application_id))) return;
  throw InputError(fmt::format(
      "{} is not a RIB store{}; name another file", path.native(),
      header.starts_with("SQLite") && header.size() < application_id_offset ? ", or is truncated" : ""));
}

std::int64_t pragma(const Database& database, std::string_view name) {
  return Statement(database, fmt::format("PRAGMA {}", name)).only_integer();
}

bool is_blank(const Database& database) { return pragma(database, "application_id") == 0; }

void require_whole_and_known(const Database& database) {
  const std::string& name = database.path().native();
  if (const std::int64_t format = pragma(database, "user_version"); format > store_format) {
    throw InputError(
        fmt::format("{} has store format {}, and this release knows formats up to {}; use a newer RIB", name,
                    format, store_format));
  }
  const auto bytes =
      static_cast<std::uintmax_t>(pragma(database, "page_count") * pragma(database, "page_size"));
  // In WAL mode, which a viewer may choose, the newest pages lie in another file.
  const bool is_logged =
      Statement(database, "SELECT journal_mode = 'wal' FROM pragma_journal_mode").only_integer() != 0;
  if (!is_logged && fs::file_size(database.path()) < bytes) {
    throw InputError(fmt::format("the store {} is truncated; copy it again, or use a new one", name));
  }
}

}  // namespace

Store Store::open(const fs::path& path, MustStop must_stop) {
  require_ours_or_empty(path);
  Database database(path, false, std::move(must_stop));
  if (is_blank(database)) throw InputError(path.native() + " is empty: it is not a RIB store yet");
  require_whole_and_known(database);
  // Format 2 differs only in what can be written.
  if (pragma(database, "user_version") >= 2) return Store(std::move(database));

  Store copy(database.private_copy());
  {
    const Transaction transaction(copy.database_);
    if (pragma(copy.database_, "user_version") == 1)
      copy.migrate_from_format_1();  // unless a writer just has
    transaction.commit();
  }
  return copy;
}

std::optional<Store> Store::open_if_any(const fs::path& path) {
  if (!fs::exists(path)) return std::nullopt;
  require_ours_or_empty(path);
  // A command that was killed while it made the store leaves one that SQLite rolls back to nothing.
  return is_blank(Database(path, false)) ? std::nullopt : std::optional(open(path));
}

void Store::require_writable(const fs::path& path) {
  require_writable_file(path);
  if (!fs::exists(path)) return;
  require_ours_or_empty(path);
  require_whole_and_known(Database(path, false));
  require_writable_file(path.native() + "-journal");
}

Store Store::open_or_create(const fs::path& path, MustStop must_stop) {
  require_writable(path);
  fs::create_directories(fs::absolute(path).parent_path());
  Store store(Database(path, true, std::move(must_stop)));
  const Database& database = store.database_;
  if (pragma(database, "user_version") < store_format || !has_profiles(database, "main")) {
    const Transaction transaction(database);
    // Asked again, since another command may have been first.
    if (is_blank(database)) {
      database.execute(embedded_text(store_scripts(), "schema.sql"));
      database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                   application_id_number, store_format));
      store.rebuild_samples_view();
    }
    if (pragma(database, "user_version") == 1) store.migrate_from_format_1();
    if (pragma(database, "user_version") == 2) store.migrate_from_format_2();
    if (!has_profiles(database, "main")) store.add_profile_tables();
    transaction.commit();
  }
  store.take_in_kept_results();
  return store;
}

void Store::keep_beside(const fs::path& path, const std::function<void(Store&)>& write) {
  const fs::path kept =
      fmt::format("{}.{:08x}{}", path.native(), std::random_device("/dev/urandom")(), kept_suffix);
  const fs::path draft = kept.native() + ".part";
  {
    Store store = open_or_create(draft);
    write(store);
  }
  fs::rename(draft, kept);
  fmt::print(stderr, "The newest results are in {}; the next command that writes to {} takes them in.\n",
             one_line(kept.native()), one_line(path.native()));
}

void Store::take_in_kept_results() {
  const fs::path path = fs::absolute(database_.path());
  std::error_code unlisted;  // a folder that cannot be listed hides them, and they stay
  for (const fs::directory_entry& entry : fs::directory_iterator(path.parent_path(), unlisted)) {
    const fs::path& kept = entry.path();
    if (kept.extension() != kept_suffix || kept.stem().stem() != path.filename()) continue;
    merge(kept);
    fs::remove(kept);
  }
}

}  // namespace rib
