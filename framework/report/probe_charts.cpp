// The pictures of probes.

#include <fmt/format.h>

#include <algorithm>

#include "report/probe_report.hpp"

namespace rib {
namespace {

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
           {"size of a random chain", Column::Unit::bytes},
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
           {"size of the code", Column::Unit::bytes},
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
           {"size of the code", Column::Unit::bytes},
           "cycles for 64 B",
           {{curve::fetch_size, ""}},
           {{"l1i_size", "L1i"}, {"l2_size", "L2"}}},
          {"memory",
           "Load latency against the size of the data, page walks included",
           {"size of a random chain", Column::Unit::bytes},
           "ns a load",
           {{curve::small_pages, "small pages"}, {curve::huge_pages, "huge pages"}},
           {{"l2_size", "L2"}, {"l3_usable", "usable L3"}}},
          {"loaded",
           "Load latency against the bandwidth of the other cores",
           {"GB/s that they read and write"},
           "ns a load",
           {{curve::under_reads, "reads"},
            {curve::under_mix, "2 reads, 1 write"},
            {curve::under_writes, "writes"}},
           {}},
          {"stride",
           "A load from memory against its stride",
           {"stride", Column::Unit::bytes},
           "ns a load",
           {{curve::stride, ""}},
           {{"prefetch_stride", "followed:"}}},
          {"streams",
           "A load from memory against the number of streams",
           {"streams"},
           "ns a load",
           {{curve::streams, ""}},
           {{"prefetch_streams", "followed:"}}}};
}

void add_curves(Chart& chart, const Picture& picture, const ProbedMachine& one, bool is_alone) {
  for (const auto& [name, label] : picture.curves) {
    const auto curve = std::ranges::find(one.result.curves, name, &probe::Curve::name);
    if (curve == one.result.curves.end()) continue;
    Chart::Curve& line = chart.curves.emplace_back();
    line.name = is_alone ? std::string(label)
                         : fmt::format("{}{}{}", one.machine.name, label.empty() ? "" : ": ", label);
    for (const auto& [extent, time] : curve->points) line.dots.push_back({extent, {time}});
  }
  for (const auto& [quantity, label] : picture.steps) {
    const probe::Property* const finding = one.result.find(quantity);
    if (is_alone && finding != nullptr && finding->measured)
      chart.marks.push_back({*finding->measured, fmt::format("{} {}", label, answer_of(*finding))});
  }
}

}  // namespace

std::vector<Chart> probe_charts(std::span<const ProbedMachine> machines) {
  const bool is_alone = machines.size() == 1;
  const std::string subtitle = is_alone ? fmt::format("rib probe on {} ({}), {}", machines[0].machine.name,
                                                      machines[0].machine.cpu_model, machines[0].last_started)
                                        : fmt::format("rib probe on {} machines", machines.size());
  std::vector<Chart> charts;
  for (const Picture& picture : pictures()) {
    Chart chart{.name = fmt::format("probe-{}", picture.name),
                .title = std::string(picture.title),
                .subtitle = subtitle,
                .x = picture.x,
                .y = {std::string(picture.y_label)}};
    for (const ProbedMachine& one : machines) add_curves(chart, picture, one, is_alone);
    if (!chart.curves.empty()) charts.push_back(std::move(chart));
  }
  return charts;
}

}  // namespace rib
