#include "report/probe_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/units.hpp"
#include "machine/probe/document.hpp"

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
  return unit == "loads" ? format_number(*value) : fmt::format("{}", *value);
}

std::string status_of(const Property& finding) {
  if (!finding.measured) return "undetermined";
  return finding.is_range ? "range" : "ok";
}

/// The value, or both ends of a range.
std::string answer_of(const Property& finding) {
  if (!finding.is_range) return with_unit(finding.measured, finding.unit);
  return with_unit(finding.low, finding.unit) + " to " + with_unit(finding.high, finding.unit);
}

Table table_for_programs(const probe::Result& result) {
  Table table{{{"quantity"},
               {"measured"},
               {"low"},
               {"high"},
               {"declared"},
               {"unit"},
               {"status"},
               {"cycles"},
               {"reason"}}};
  for (const Property& finding : result.findings) {
    table.rows.push_back({finding.quantity, plain_cell(finding.measured), plain_cell(finding.low),
                          plain_cell(finding.high), plain_cell(finding.declared), finding.unit,
                          status_of(finding), plain_cell(finding.cycles),
                          finding.reason.empty() ? Cell() : Cell(finding.reason)});
  }
  return table;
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
  return table;
}

struct Picture {
  struct Labelled {
    std::string_view key;  ///< a curve or a quantity
    std::string_view label;
  };
  std::string_view name;
  std::string_view title;
  Chart::Axis x;
  std::string_view y_label;
  std::vector<Labelled> curves;
  std::vector<Labelled> steps;
};

std::vector<Picture> pictures() {
  namespace curve = probe::curve;
  return {{"size",
           "Load latency against the size of the data",
           {"size of a random chain", Unit::bytes},
           "cycles a load",
           {{curve::data_size, ""}},
           {{"l1d_size", "L1d"}, {"l2_size", "L2"}, {"l3_usable", "usable L3"}}},
          {"pages",
           "Load latency against the number of pages",
           {"pages"},
           "cycles a load",
           {{curve::data_pages, "a line in each page"}, {curve::dense_pages, "a word in each page"}},
           {{"dtlb1_entries", "DTLB 1:"}, {"dtlb2_entries", "DTLB 2:"}}},
          {"code-size",
           "A mispredicted jump against the size of the code",
           {"size of the code", Unit::bytes},
           "cycles a block",
           {{curve::code_size, ""}},
           {{"l1i_size", "L1i"}}},
          {"code-pages",
           "A predicted jump against the number of pages",
           {"pages of code"},
           "cycles a jump",
           {{curve::code_pages, ""}},
           {{"itlb1_entries", "ITLB 1:"}}},
          {"block-pages",
           "What a page of its own adds to a mispredicted jump",
           {"pages of code"},
           "cycles a block",
           {{curve::block_pages, ""}},
           {{"itlb1_entries", "ITLB 1:"}, {"itlb2_entries", "ITLB 2:"}}},
          {"jumps",
           "A jump against the number of jumps",
           {"jumps, 32 B apart"},
           "cycles a jump",
           {{curve::jump_row, ""}},
           {{"btb_entries", "BTB:"}}},
          {"pattern",
           "A branch against the period of its outcomes",
           {"period"},
           "cycles a branch",
           {{curve::branch_period, ""}},
           {{"branch_pattern", "half learnt:"}}},
          {"window",
           "Two loads from memory against their distance",
           {"instructions from one load to the other"},
           "cycles for both",
           {{curve::nop_gap, "NOPs"}, {curve::zeroing_gap, "clearing a register"}},
           {{"rob_entries", "reorder buffer:"}}},
          {"fetch",
           "Straight code against its size",
           {"size of the code", Unit::bytes},
           "cycles for 64 B",
           {{curve::fetch_size, ""}},
           {{"l1i_size", "L1i"}, {"l2_size", "L2"}}}};
}

Chart chart_of(const Picture& picture, const probe::Result& result, const ProbeRecord& record) {
  Chart chart{.name = fmt::format("probe-{}", picture.name),
              .title = std::string(picture.title),
              .subtitle = fmt::format("rib probe on {} ({}), {}", record.machine.name,
                                      record.machine.cpu_model, record.started),
              .x = picture.x,
              .y = {std::string(picture.y_label)}};
  for (const auto& [name, label] : picture.curves) {
    const auto curve = std::ranges::find(result.curves, name, &probe::Curve::name);
    if (curve == result.curves.end()) continue;
    Chart::Curve& line = chart.curves.emplace_back();
    line.name = label;
    for (const auto& [extent, cycles] : curve->points) line.dots.push_back({extent, {cycles}});
  }
  for (const auto& [quantity, label] : picture.steps) {
    const Property* const finding = result.find(quantity);
    if (finding == nullptr || !finding->measured) continue;
    chart.marks.push_back({*finding->measured, fmt::format("{} {}", label, answer_of(*finding))});
  }
  return chart;
}

}  // namespace

Table probe_table(const probe::Result& result, const MachineRecord& machine, Format format) {
  return is_for_people(format) ? table_for_people(result, machine) : table_for_programs(result);
}

Table probe_table(const ProbeRecord& record) {
  return table_for_people(probe::from_document(record.document), record.machine);
}

std::vector<Chart> probe_charts(const ProbeRecord& record) {
  const probe::Result result = probe::from_document(record.document);
  std::vector<Chart> charts;
  for (const Picture& picture : pictures()) {
    Chart chart = chart_of(picture, result, record);
    if (!chart.curves.empty()) charts.push_back(std::move(chart));
  }
  return charts;
}

void LiveAnswers::show(std::span<const probe::Property> findings) {
  std::string text = lines_ == 0 ? "" : fmt::format("\033[{}A\033[J", lines_);  // up, and erase what is below
  for (const probe::Property& finding : findings)
    text += fmt::format("  {:<24}{}\n", finding.quantity, answer_of(finding));
  lines_ = findings.size();
  terminal_ << text << std::flush;
}

std::vector<ProbeRecord> latest_probes(const std::vector<ProbeRecord>& oldest_first) {
  std::map<std::string, const ProbeRecord*> by_machine;
  for (const ProbeRecord& record : oldest_first) by_machine[record.machine.name] = &record;
  std::vector<ProbeRecord> latest;
  latest.reserve(by_machine.size());
  for (const auto& [name, record] : by_machine) latest.push_back(*record);
  return latest;
}

}  // namespace rib
