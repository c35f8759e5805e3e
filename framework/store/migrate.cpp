// Bringing a store of an earlier format up to date.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "store/json.hpp"
#include "store/scripts.hpp"
#include "store/store.hpp"

namespace rib {
namespace {

/// Format 1 kept a parameter's stage only in its column's name, as in "interfere1.accessed".
void recover_structure(Column& column) {
  const std::size_t dot = column.name.find('.');
  column.stage = column.name.substr(0, dot);
  column.key = column.name.substr(dot + 1);
  column.part = column.stage == "measure"    ? Part::measured
                : column.stage == "baseline" ? Part::baseline
                                             : Part::interferer;
}

/// Renames the user's own object, if there is one, that has a name which RIB is about to use.
void set_aside(const Database& database, const std::string& name) {
  std::string type;
  std::string sql;
  std::string free_name = name;
  {
    Statement find(database, "SELECT type, sql FROM sqlite_schema WHERE name = ? COLLATE NOCASE");
    if (!find.with(name).next()) return;
    find.read(type, sql);
    while (find.with(free_name += "_own").next()) {
    }
  }
  if (type == "table") {
    // Views and triggers follow the new name. With this setting, one that is broken is no obstacle.
    database.execute(
        fmt::format("PRAGMA writable_schema = ON; ALTER TABLE {} RENAME TO {}; PRAGMA writable_schema = OFF",
                    name, free_name));
  } else {
    sql.replace(lower_case(sql).find(name, lower_case(sql).find(type) + type.size()), name.size(), free_name);
    database.execute(fmt::format("DROP {} {}; {}", type, name, sql));
  }
  if (database.is_private()) return;
  fmt::print(stderr, "rib: your {} '{}' in {} is now called '{}', since RIB needs that name\n", type, name,
             one_line(database.path().native()), free_name);
}

}  // namespace

void Store::add_profile_tables() {
  for (const char* const name : {"profile", "region_sample"}) set_aside(database_, name);
  database_.execute(embedded_text(store_scripts(), "add_profiles.sql"));
}

void Store::migrate_from_format_1() {
  for (const char* const name :
       {"answer", "summary", "summary_by_experiment", "outdate_summary", "point_by_key"})
    set_aside(database_, name);
  database_.execute(embedded_text(store_scripts(), "from_format_1.sql"));
  Statement update(database_, "UPDATE experiment SET definition = ? WHERE id = ?");
  for (ExperimentRecord& experiment : experiments()) {
    std::ranges::for_each(experiment.parameters, recover_structure);
    update.with(definition_to_json(experiment), experiment.id).next();
  }
  rebuild_samples_view();
}

void Store::migrate_from_format_2() {
  set_aside(database_, "outdate_probe_summary");
  database_.execute(embedded_text(store_scripts(), "from_format_2.sql"));
}

}  // namespace rib
