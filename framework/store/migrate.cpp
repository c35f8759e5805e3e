// Bringing a store of an earlier format up to date.

#include <algorithm>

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

}  // namespace

void Store::migrate_from_format_1() {
  database_.execute(embedded_text(store_scripts(), "from_format_1.sql"));
  Statement update(database_, "UPDATE experiment SET definition = ? WHERE id = ?");
  for (ExperimentRecord& experiment : experiments()) {
    std::ranges::for_each(experiment.parameters, recover_structure);
    update.with(definition_to_json(experiment), experiment.id).next();
  }
  rebuild_samples_view();
}

}  // namespace rib
