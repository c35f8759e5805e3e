#include "report/probe_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "machine/probe/document.hpp"
#include "report/sheet.hpp"

namespace rib {
namespace {

using probe::Property;
using Unit = Column::Unit;

Cell plain_cell(const std::optional<double>& value) { return value ? number_cell(*value) : Cell(); }

std::string with_unit(const std::optional<double>& value, const std::string& unit) {
  if (!value) return "";
  if (unit == "bytes") return format_bytes(*value);
  if (unit == "ns") return format_ns(*value);
  if (unit == "bytes/ns") return format_number(*value) + " GB/s";
  if (unit == "bytes/cycle") return format_number(*value) + " B/cycle";
  return unit == "loads" || unit == "ratio" ? format_number(*value) : fmt::format("{}", *value);
}

std::string status_of(const Property& finding) {
  if (!finding.measured) return "undetermined";
  return finding.is_range ? "range" : "ok";
}

void describe_finding(Sheet& sheet, const Property& finding) {
  sheet.add(Field{"quantity"}, finding.quantity);
  sheet.add(Field{"measured"}, plain_cell(finding.measured));
  sheet.add(Field{"low"}, plain_cell(finding.low));
  sheet.add(Field{"high"}, plain_cell(finding.high));
  sheet.add(Field{"declared"}, plain_cell(finding.declared));
  sheet.add(Field{"unit"}, finding.unit);
  sheet.add(Field{"status"}, status_of(finding));
  sheet.add(Field{"cycles"}, plain_cell(finding.cycles));
  sheet.add(Field{"reason"}, text_cell(finding.reason));
}

void begin_probe_row(Sheet& sheet, const MachineRecord& machine, const std::string& started) {
  sheet.begin_row();
  sheet.add(Field{"machine"}, machine.name);
  sheet.add(Field{"started"}, started);
}

/// Empty unless both kinds of page were timed.
std::string verdict_on_huge_pages(const probe::Result& result) {
  const Property* const speedup = result.find("huge_page_speedup");
  if (speedup == nullptr || !speedup->measured) return "";
  if (speedup->low > 1.02)
    return fmt::format("Huge pages were obtained, and they help: a load from 512 MiB takes {:.0f}% less time",
                       100 * (1 - 1 / *speedup->measured));
  return "Huge pages were obtained, but they did not surely help; a host may back them with small ones";
}

/// Each quantity that any of them has, in the order in which they first come.
std::vector<const Property*> quantities_of(std::span<const ProbedMachine> machines) {
  std::vector<const Property*> all;
  std::set<std::string_view> seen;
  for (const ProbedMachine& one : machines) {
    for (const Property& finding : one.result.findings) {
      if (seen.insert(finding.quantity).second) all.push_back(&finding);
    }
  }
  return all;
}

std::string shown_answer(const Property* finding) {
  return finding == nullptr ? "" : finding->measured ? answer_of(*finding) : status_of(*finding);
}

std::string title_of(const ProbedMachine& one) {
  return fmt::format("{} ({}), last probed at {}", one.machine.name, one.machine.cpu_model, one.last_started);
}

void describe_pair(Sheet& sheet, const ProbedMachine& before, const ProbedMachine& after) {
  const std::array both = {before, after};
  for (const Property* const quantity : quantities_of(both)) {
    sheet.begin_row();
    sheet.add(Field{"machine"}, after.machine.name);
    sheet.add(Field{"old_machine"}, before.machine.name);
    sheet.add({"quantity", "quantity"}, quantity->quantity);
    sheet.add(Field{"unit"}, quantity->unit);
    std::vector<double> values;
    for (const auto& [side, name] :
         {std::pair<const ProbedMachine*, std::string>(&before, "old"), {&after, "new"}}) {
      const Property* const found = side->result.find(quantity->quantity);
      const Property finding = found != nullptr ? *found : Property();
      sheet.add({"", name, Unit::bytes}, shown_answer(found));
      sheet.add(Field{name}, Estimate{finding.measured.value_or(unknown), finding.low.value_or(unknown),
                                      finding.high.value_or(unknown)});
      sheet.add(Field{name + "_status"}, found != nullptr ? Cell(status_of(finding)) : Cell());
      values.push_back(finding.measured.value_or(unknown));
    }
    sheet.add({"ratio", "ratio", Unit::ratio}, number_cell(values[1] / values[0]));
  }
}

/// Puts each of `later` in the place of its namesake, or else at the end.
template <class Item>
void replace_by_name(std::vector<Item>& all, std::vector<Item> later, std::string Item::*name) {
  for (Item& item : later) {
    const auto old = std::ranges::find(all, item.*name, name);
    (old == all.end() ? all.emplace_back() : *old) = std::move(item);
  }
}

Table table_for_people(const probe::Result& result, const MachineRecord& machine) {
  // The cells are text already; a unit only aligns the column as numbers are.
  Table table{{{"quantity"},
               {"measured", Unit::bytes},
               {"low", Unit::bytes},
               {"high", Unit::bytes},
               {"cycles"},
               {"declared", Unit::bytes},
               {"status"},
               {"reason"}}};
  for (const Property& finding : result.findings) {
    const bool exact = finding.low == finding.high;
    table.rows.push_back({finding.quantity, with_unit(finding.measured, finding.unit),
                          exact ? "" : with_unit(finding.low, finding.unit),
                          exact ? "" : with_unit(finding.high, finding.unit), plain_cell(finding.cycles),
                          with_unit(finding.declared, finding.unit), status_of(finding), finding.reason});
  }
  drop_empty_columns(table);
  table.caption = {
      fmt::format("Probe of {} ({})", machine.name, machine.cpu_model),
      fmt::format("From timing alone, in {}; the core ran at {:.2f} GHz and was quiet in {:.0f}% of checks",
                  format_ns(result.duration_ns), result.core_ghz, 100 * result.quiet_share)};
  if (std::string verdict = verdict_on_huge_pages(result); !verdict.empty())
    table.caption.push_back(std::move(verdict));
  return table;
}

}  // namespace

std::string answer_of(const Property& finding) {
  if (!finding.is_range) return with_unit(finding.measured, finding.unit);
  return with_unit(finding.low, finding.unit) + " to " + with_unit(finding.high, finding.unit);
}

Table probe_table(const probe::Result& result, const MachineRecord& machine, Format format) {
  if (is_for_people(format)) return table_for_people(result, machine);
  Sheet sheet(false);
  for (const Property& finding : result.findings) {
    sheet.begin_row();
    describe_finding(sheet, finding);
  }
  return std::move(sheet).finish();
}

Table probe_rows(std::span<const ProbedMachine> machines) {
  Sheet sheet(false);
  for (const ProbedMachine& one : machines) {
    for (const Property& finding : one.result.findings) {
      begin_probe_row(sheet, one.machine, one.started.at(finding.quantity));
      describe_finding(sheet, finding);
    }
  }
  return std::move(sheet).finish();
}

Table probe_export(const std::vector<ProbeRecord>& probes) {
  Sheet sheet(false);
  for (const ProbeRecord& record : probes) {
    const probe::Result result = probe::from_document(record.document);
    for (const Property& finding : result.findings) {
      begin_probe_row(sheet, record.machine, record.started);
      describe_finding(sheet, finding);
    }
    for (const probe::Curve& curve : result.curves) {
      for (const auto& [extent, time] : curve.points) {
        begin_probe_row(sheet, record.machine, record.started);
        sheet.add(Field{"curve"}, curve.name);
        sheet.add(Field{"extent"}, number_cell(extent));
        sheet.add(Field{"cycles"}, number_cell(curve.is_in_ns() ? time * result.core_ghz : time));
        sheet.add(Field{"ns"}, number_cell(curve.is_in_ns() ? time : time / result.core_ghz));
      }
    }
  }
  return std::move(sheet).finish();
}

Table readable_probes(std::span<const ProbedMachine> machines) {
  if (machines.size() == 1) {
    Table table = table_for_people(machines[0].result, machines[0].machine);
    table.caption[0] = "Probe of " + title_of(machines[0]);
    return table;
  }
  Table table{.columns = {{"quantity"}}, .caption = {"Probes of " + counted(machines.size(), "machine")}};
  for (const ProbedMachine& one : machines) {
    table.columns.push_back({one.machine.name, Unit::bytes});
    const std::string verdict = verdict_on_huge_pages(one.result);
    table.caption.push_back(title_of(one) + (verdict.empty() ? "" : ". " + verdict));
  }
  for (const Property* const quantity : quantities_of(machines)) {
    Row& row = table.rows.emplace_back(Row{quantity->quantity});
    for (const ProbedMachine& one : machines)
      row.emplace_back(shown_answer(one.result.find(quantity->quantity)));
  }
  return table;
}

std::vector<Table> compare_probes(std::span<const ProbedMachine> before, std::span<const ProbedMachine> after,
                                  bool for_people) {
  const auto name_of = [](const ProbedMachine& one) { return one.machine.name; };
  const bool has_namesakes = std::ranges::find_first_of(before, after, {}, name_of, name_of) != before.end();
  std::vector<Table> tables;
  Sheet all(false);
  for (const ProbedMachine& later : after) {
    for (const ProbedMachine& earlier : before) {
      if (has_namesakes && name_of(earlier) != name_of(later)) continue;
      Sheet own(true);
      describe_pair(for_people ? own : all, earlier, later);
      if (for_people)
        tables.push_back(
            std::move(own).finish({"Probes", "old: " + title_of(earlier), "new: " + title_of(later)}));
    }
  }
  if (!for_people && !before.empty() && !after.empty()) tables.push_back(std::move(all).finish());
  return tables;
}

void LiveAnswers::show(std::span<const probe::Property> findings) {
  std::string text = lines_ == 0 ? "" : fmt::format("\033[{}A\033[J", lines_);  // up, and erase what is below
  for (const probe::Property& finding : findings)
    text += fmt::format("  {:<24}{}\n", finding.quantity, answer_of(finding));
  lines_ = findings.size();
  terminal_ << text << std::flush;
}

std::vector<ProbedMachine> latest_probes(const std::vector<ProbeRecord>& oldest_first) {
  std::map<std::string, ProbedMachine> by_name;
  for (const ProbeRecord& record : oldest_first) {
    ProbedMachine& one = by_name[record.machine.name];
    probe::Result later = probe::from_document(record.document);
    for (const Property& finding : later.findings) one.started[finding.quantity] = record.started;
    replace_by_name(one.result.findings, std::move(later.findings), &Property::quantity);
    replace_by_name(one.result.curves, std::move(later.curves), &probe::Curve::name);
    one.result.duration_ns = later.duration_ns;
    one.result.quiet_share = later.quiet_share;
    one.result.core_ghz = later.core_ghz;
    one.machine = record.machine;
    one.last_started = record.started;
  }
  std::vector<ProbedMachine> machines;
  machines.reserve(by_name.size());
  for (auto& [name, one] : by_name) machines.push_back(std::move(one));
  return machines;
}

}  // namespace rib
