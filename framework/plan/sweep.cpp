#include "plan/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "plan/axis.hpp"
#include "plan/fitting.hpp"
#include "plan/secrets.hpp"

namespace rib {
namespace {

Parameter placement_parameter() {
  return choice_parameter("placement", {std::string(interleaved), "sibling", "other-core"}, "");
}

void require_few_points(double points, const std::string& where) {
  if (points <= most_points) return;
  throw InputError(
      fmt::format("{}: this brings the sweep to {:.0f} points, and the limit is {}; thin a list or range",
                  where, points, most_points));
}

}  // namespace

Sweep::Sweep(const ExperimentFile& file, Registry& registry, std::span<const Cache> caches)
    : has_baseline_(!file.baseline.settings.empty()) {
  table_names_.push_back(file.measure.name);
  for (const Section& section : file.interfere) table_names_.push_back(section.name);
  if (has_baseline_) table_names_.push_back(file.baseline.name);

  add_table(file.measure, &file.baseline, registry, caches);
  for (const Section& section : file.interfere) add_table(section, nullptr, registry, caches);
  if (has_baseline_) add_baseline(file.baseline, caches);
  check_links();
}

void Sweep::add_table(const Section& section, const Section* baseline, Registry& registry,
                      std::span<const Cache> caches) {
  const bool interferes = baseline == nullptr;
  const Setting* const workloads = section.find("workload");
  if (workloads == nullptr || workloads->texts().empty()) {
    std::vector<std::string> keys;
    keys.reserve(section.settings.size());
    for (const Setting& setting : section.settings) keys.push_back(setting.key);
    throw InputError(
        fmt::format(R"({}: [{}] needs a workload, such as workload = "{}"{})", section.where,
                    interferes ? "[interfere]" : "measure", interferes ? "data-chain" : "fft",
                    keys.empty() ? "" : "; it has " + one_line(join(keys, ", ").substr(0, 200))));
  }
  Table table{section.name, section.where, {}, 0, interferes};
  for (const std::string& name : workloads->texts()) {
    Option option{workloads->reading([&] { return &registry.find(name); })};
    const auto is_same = [&](const Option& other) { return other.type->name == option.type->name; };
    if (std::ranges::any_of(table.options, is_same)) continue;
    option.type = &fitted_type(*option.type, section, baseline, registry);
    std::vector<Parameter> parameters = option.type->declaration.parameters;
    if (interferes) parameters.push_back(placement_parameter());

    std::vector<std::string> keys = {"workload"};
    for (const Parameter& parameter : parameters) keys.push_back(parameter.name);
    section.allow_only(keys, "a parameter of " + option.type->name);

    for (const Parameter& parameter : parameters) {
      Slot& slot = option.slots.emplace_back(Slot{parameter, {{parameter.default_value}}, tables_.size()});
      if (const Setting* setting = section.find(parameter.name)) {
        fill_slot(slot, fitted_setting(*option.type, *setting), caches);
        option.size *= slot.values.size();
        require_few_points(static_cast<double>(size_) * static_cast<double>(table.size + option.size),
                           setting->where);
      } else if (const Setting* followed = section.find(parameter.follows)) {
        slot.source_key = parameter.follows;
        slot.setting = *followed;
      }
    }
    table.size += option.size;
    table.options.push_back(std::move(option));
  }
  require_few_points(static_cast<double>(size_) * static_cast<double>(table.size), workloads->where);
  size_ *= table.size;
  tables_.push_back(std::move(table));
}

// The baseline is the measured table over again, with some settings replaced: what was same_as a replaced
// setting follows it.
void Sweep::add_baseline(const Section& section, std::span<const Cache> caches) {
  Table table{section.name, section.where, {}, 1};
  for (const Option& measured : tables_.front().options) {
    Option option{measured.type};
    std::vector<std::string> keys;
    for (const Slot& original : measured.slots) {
      keys.push_back(original.parameter.name);
      Slot& slot = option.slots.emplace_back(Slot{original.parameter, {{original.parameter.default_value}}});
      slot.setting = original.setting;
      const bool follows_own_table = !original.source_key.empty() && original.source_table == 0;
      slot.source_table = follows_own_table ? tables_.size() : 0;
      slot.source_key = follows_own_table ? original.source_key : original.parameter.name;
      if (const Setting* setting = section.find(slot.parameter.name)) {
        fill_slot(slot, fitted_setting(*option.type, *setting), caches);
        if (slot.values.size() > 1) setting->refuse("a baseline takes one value, or same_as");
      }
    }
    section.allow_only(keys, "a parameter of " + option.type->name);
    table.options.push_back(std::move(option));
  }
  tables_.push_back(std::move(table));
}

void Sweep::fill_slot(Slot& slot, const Setting& setting, std::span<const Cache> caches) const {
  slot.setting = setting;
  slot.source_key.clear();
  slot.source_table = tables_.size();
  if (!setting.same_as) {
    slot.values = expand_axis(setting, slot.parameter, caches);
    return;
  }
  const std::size_t dot = setting.same_as->find('.');
  slot.source_key = name_key(setting.same_as->substr(dot + 1));
  if (slot.source_key.empty()) setting.refuse("same_as needs the name of a parameter");
  if (dot == std::string::npos) return;
  const std::string table = name_key(setting.same_as->substr(0, dot));
  slot.source_table = static_cast<std::size_t>(std::ranges::find(table_names_, table) - table_names_.begin());
  if (slot.source_table == table_names_.size()) {
    setting.refuse(fmt::format("there is no table '{}'; {}", one_line(table), suggest(table, table_names_)));
  }
}

const Sweep::Slot* Sweep::find_slot(const Option& option, std::string_view key) {
  const auto found =
      std::ranges::find_if(option.slots, [&](const Slot& slot) { return slot.parameter.name == key; });
  return found == option.slots.end() ? nullptr : &*found;
}

void Sweep::check_links() const {
  const auto check = [](const Slot& slot, const Option& source) {
    const Slot* const target = find_slot(source, slot.source_key);
    if (target == nullptr) {
      std::vector<std::string> keys;
      keys.reserve(source.slots.size());
      for (const Slot& other : source.slots) keys.push_back(other.parameter.name);
      slot.setting->refuse(fmt::format("'{}' is not a parameter of {}; {}", one_line(slot.source_key),
                                       source.type->name, suggest(slot.source_key, keys)));
    }
    if (target->parameter.type != slot.parameter.type) {
      slot.setting->refuse(
          fmt::format("cannot be the same as '{}', which has another type", slot.source_key));
    }
  };
  for (const Table& table : tables_) {
    for (const Option& option : table.options) {
      for (const Slot& slot : option.slots) {
        if (slot.source_key.empty() || !slot.setting) continue;
        const Table& source = tables_[slot.source_table];
        // The measured workload and its baseline are always of one type.
        const bool same_workload = &source == &table || (!source.interferes && !table.interferes);
        for (const Option& candidate : source.options) {
          if (!same_workload || candidate.type == option.type) check(slot, candidate);
        }
      }
    }
  }
}

Point Sweep::at(std::size_t index) const {
  if (!listed_.empty()) return listed_[index];
  std::vector<const Option*> options(tables_.size());
  std::vector<std::size_t> combinations(tables_.size());
  for (std::size_t t = tables_.size(); t-- > 0;) {
    const Table& table = tables_[t];
    std::size_t& within = combinations[t] = index % table.size;
    index /= table.size;
    std::size_t chosen = 0;
    for (; within >= table.options[chosen].size; ++chosen) within -= table.options[chosen].size;
    options[t] = &table.options[chosen];
    if (t == 0 && has_baseline_) options.back() = &tables_.back().options[chosen];
  }
  std::size_t slots = 0;
  for (const Option* option : options) slots += option->slots.size();

  const auto value_of = [&](std::size_t t, const Slot& start) -> const AxisValue& {
    const Slot* slot = &start;
    for (std::size_t hops = 0; !slot->source_key.empty(); ++hops) {
      if (hops > slots)
        start.setting->refuse("same_as leads in a circle; give one of these parameters a value");
      t = slot->source_table;
      slot = find_slot(*options[t], slot->source_key);
    }
    std::size_t within = combinations[t];
    for (const Slot* later = &options[t]->slots.back(); later != slot; --later)
      within /= later->values.size();
    return slot->values[within % slot->values.size()];
  };

  Point point;
  point.stages.reserve(tables_.size());
  for (std::size_t t = 0; t < tables_.size(); ++t) {
    const Part part = t == 0 ? Part::measured : tables_[t].interferes ? Part::interferer : Part::baseline;
    Stage& stage = point.stages.emplace_back(Stage{tables_[t].name, part, options[t]->type});
    stage.values.reserve(options[t]->slots.size());
    for (const Slot& slot : options[t]->slots) {
      const AxisValue& chosen = value_of(t, slot);
      if (!slot.source_key.empty() && slot.setting)
        slot.setting->reading([&] { require_allowed(slot.parameter, chosen.value); });
      if (!chosen.written.empty()) stage.written[stage.values.size()] = chosen.written;
      stage.values.push_back(chosen.value);
    }
    if (!stage.interferes()) continue;
    stage.placement = std::get<std::string>(stage.values.back());
    stage.values.pop_back();
  }
  return point;
}

void Sweep::identify(Hash& hash) const {
  const auto add_text = [&](const std::string& text) { hash.add(replace_all(lower_case(text), " ", "")); };
  const auto add_slot = [&](const Slot& slot) {
    hash.add(slot.parameter.name).add(slot.source_table).add(slot.source_key);
    if (!slot.depends_on_llc()) {
      for (const AxisValue& one : slot.values) hash.add(hashed_text(slot.parameter.name, one.value));
      return;
    }
    for (const auto& item : slot.setting->items) {
      const Range* const range = std::get_if<Range>(&item);
      add_text(range != nullptr
                   ? fmt::format("{},{},{},{}", range->from, range->to, range->by, range->geometric)
                   : std::get<std::string>(item));
    }
  };
  for (const Table& table : tables_) {
    for (const Option& option : table.options) {
      hash.add(table.name).add(option.type->name);
      std::ranges::for_each(option.slots, add_slot);
    }
  }
}

bool Sweep::depends_on_llc() const {
  return std::ranges::any_of(tables_, [](const Table& table) {
    return std::ranges::any_of(table.options, [](const Option& option) {
      return std::ranges::any_of(option.slots, &Slot::depends_on_llc);
    });
  });
}

std::string Sweep::where(std::string_view stage, std::string_view key) const {
  if (tables_.empty()) return std::string(stage);
  const Table& table = *std::ranges::find(tables_, stage, &Table::name);
  for (const Option& option : table.options) {
    const Slot* const slot = find_slot(option, key);
    if (slot != nullptr && slot->setting) return slot->setting->where;
  }
  return table.where;
}

}  // namespace rib
