#include "plan/fitting.hpp"

#include "plan/command.hpp"
#include "plan/user_files.hpp"

namespace rib {
namespace {

void set_default(WorkloadType& type, std::string_view parameter, std::string_view text) {
  std::ranges::find(type.declaration.parameters, parameter, &Parameter::name)->default_value =
      std::string(text);
}

}  // namespace

const WorkloadType& fitted_type(const WorkloadType& type, const Section& section, const Section* baseline,
                                Registry& registry) {
  const auto sets = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::any_of(keys, [&](std::string_view key) {
      return section.find(key) != nullptr || (baseline != nullptr && baseline->find(key) != nullptr);
    });
  };
  if (is_command(type)) {
    WorkloadType fitted = command_type_for(type, section);
    // Waiting for the disk takes no CPU time, and the disk goes on while a program is stopped.
    if (baseline != nullptr && sets({"uncached"})) {
      set_default(fitted, "clock", "wall");
      set_default(fitted, "quantum", whole_runs);
    }
    return registry.keep(std::move(fitted));
  }
  if (!is_files(type)) return type;

  WorkloadType fitted = type;
  if (sets({"streams"})) set_default(fitted, "read_mode", "interleaved");
  if (baseline == nullptr) return registry.keep(std::move(fitted));
  if (const Setting* const phases = baseline->find("phases"))
    phases->refuse("a baseline has the phases of [measure]");
  const bool is_about_reading =
      sets({"path"}) ||
      (sets({"read_mode", "read_block", "read_order", "read_amount", "streams", "cached"}) &&
       !sets({"write_mode", "write_block", "sync"}));
  if (section.value("phases", name_key, is_about_reading ? "read" : "both") == "read") {
    set_default(fitted, "phases", "read");
    fitted.declaration.phases = {"read"};
  }
  return registry.keep(std::move(fitted));
}

Setting fitted_setting(const WorkloadType& type, Setting setting) {
  if (!is_command(type) || setting.key != "uncached" || setting.same_as) return setting;
  setting.items = {join(setting.texts(), "\n")};
  return setting;
}

}  // namespace rib
