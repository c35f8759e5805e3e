#include "store/profile_store.hpp"
#include "store/scripts.hpp"
#include "store/store.hpp"

namespace rib {

std::int64_t Store::merge(const std::filesystem::path& other) {
  open(other);  // refuses what is not a store
  if (std::filesystem::equivalent(other, database_.path())) return 0;
  Statement(database_, "ATTACH ? AS other").with(std::filesystem::absolute(other).native()).next();
  std::int64_t added = 0;
  {
    const Transaction transaction(database_);
    Statement count(database_, "SELECT count(*) FROM main.measurement");
    const std::int64_t before = count.only_integer();
    database_.execute(embedded_text(store_scripts(), "merge.sql"));
    added = count.only_integer() - before + merge_profiles(database_);
    rebuild_samples_view();
    transaction.commit();
  }
  database_.execute("DETACH other");
  return added;
}

}  // namespace rib
