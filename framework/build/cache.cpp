#include "build/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <tuple>

#include "base/cache_folder.hpp"
#include "base/hash.hpp"
#include "base/scratch.hpp"
#include "build/parts.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

std::uintmax_t bytes_in(const fs::path& path) {
  std::error_code gone;
  const fs::file_status status = fs::symlink_status(path, gone);
  std::uintmax_t bytes = fs::is_regular_file(status) ? fs::file_size(path, gone) : 0;
  for (const fs::path& entry : fs::is_directory(status) ? entries_of(path) : std::vector<fs::path>())
    bytes += bytes_in(entry);
  return gone ? 0 : bytes;
}

/// What other releases have left is removed a folder at a time.
void trim_cache(const fs::path& sdk) {
  std::vector<fs::path> entries = entries_of(sdk / "built");
  std::ranges::copy_if(entries_of(sdk.parent_path()), std::back_inserter(entries), [&](const fs::path& one) {
    const std::string name = one.filename();
    return one != sdk && (name.starts_with("sdk-") || name.starts_with("ab-"));
  });
  std::error_code ignored;
  std::vector<std::pair<fs::file_time_type, fs::path>> by_use;
  by_use.reserve(entries.size());
  for (const fs::path& entry : entries) by_use.emplace_back(fs::last_write_time(entry, ignored), entry);
  std::ranges::sort(by_use, std::greater());
  std::uintmax_t bytes = 0;
  for (const auto& [used, entry] : by_use) {
    bytes += bytes_in(entry);
    if (bytes > most_cache_bytes) remove_tree(entry, ignored);
  }
}

struct Cache {
  /// The SDK's folder is named after its contents, so releases that share a cache do not disturb one another.
  Cache() try : work(cache_folder()), lock(FileDescriptor::open(cache_folder() / "lock", O_RDWR | O_CREAT)) {
    std::vector<EmbeddedFile> files(sdk_headers().begin(), sdk_headers().end());
    files.push_back({spare_main_archive, embedded_text(runtime_parts(), spare_main_archive)});
    Hash hash;
    for (const EmbeddedFile& file : files) hash.add(file.name).add(file.text);
    sdk = fs::canonical(cache_folder()) / fmt::format("sdk-{:016x}", hash.value());
    Scratch::clear_abandoned(cache_folder());
    if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) trim_cache(sdk);
    flock(lock.get(), LOCK_SH);
    for (const EmbeddedFile& file : files) {
      if (!fs::exists(sdk / file.name) || read_file(sdk / file.name) != file.text)
        write_file(sdk / file.name, file.text);
    }
  } catch (const std::system_error& error) {
    throw std::runtime_error(
        fmt::format("{}; set XDG_CACHE_HOME to a writable folder with room", error.what()));
  }

  Scratch work;
  FileDescriptor lock;
  fs::path sdk;
};

const Cache& opened_cache() {
  static const Cache cache;
  return cache;
}

}  // namespace

fs::path sdk_folder() { return opened_cache().sdk; }

fs::path kept_path(std::uint64_t hash, std::string_view name) {
  const fs::path folder = sdk_folder() / "built" / fmt::format("{:016x}", hash);
  utimensat(AT_FDCWD, folder.c_str(), nullptr, 0);
  return folder / name;
}

void keep_as(const fs::path& draft, const fs::path& kept) {
  fs::create_directories(kept.parent_path());
  fs::rename(draft, kept);
}

fs::path work_folder() { return opened_cache().work.path(); }

fs::path new_work_path() {
  static std::atomic<int> given = 0;
  return work_folder() / fmt::format("{:04}", ++given);
}

}  // namespace rib::build
