#include "machine/doctor/doctor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/planning.hpp"
#include "platform/affinity.hpp"
#include "platform/timer.hpp"

namespace rib {
namespace {

using doctor::Diagnosis;

void add_measured(const Cpu& cpu, std::vector<Diagnosis>& findings) {
  pin_to(cpu.id);
  const double ticks_per_ns = measure_ticks_per_ns();
  // Half of the L2: the most that stays in a cache which is this core's own.
  const auto second_level = std::ranges::find(cpu.caches, "L2", &Cache::name);
  const std::uint64_t chain_bytes = second_level != cpu.caches.end() ? second_level->bytes / 2 : 128 * KiB;
  findings.push_back(judge(doctor::measure_jitter(ticks_per_ns)));
  findings.push_back(judge(doctor::measure_decay(chain_bytes, ticks_per_ns)));
}

int run_doctor(const Arguments& arguments) {
  const Format format = arguments.format();
  if (arguments.has("script") && arguments.has("format"))
    throw InputError("--script prints a shell script, so it does not go with --format");
  const Cpu cpu = chosen_cpu(arguments);
  std::vector<Diagnosis> findings = doctor::check_settings(cpu.id);
  if (arguments.has("script")) {
    std::cout << remedy_script(findings);
    return 0;
  }
  add_measured(cpu, findings);

  Table table{
      {{"check"}, {"status"}, {"found"}, {"remedy"}}, {}, {fmt::format("CPU {}, {}", cpu.id, cpu.model)}};
  std::string remedies;
  for (const Diagnosis& finding : findings) {
    constexpr std::array statuses = {"ok", "warning", "unknown"};
    const bool in_table = format != Format::table && !finding.remedy.empty();  // a terminal is too narrow
    table.rows.push_back({finding.check, std::string(statuses.at(static_cast<std::size_t>(finding.status))),
                          finding.found, in_table ? Cell(finding.remedy) : Cell()});
    if (!finding.remedy.empty()) remedies += fmt::format("  {}: {}.\n", finding.check, finding.remedy);
  }
  if (format == Format::table) drop_empty_columns(table);
  write_table(std::cout, table, format);
  if (format == Format::table && !remedies.empty())
    std::cout << "\nRemedies (rib doctor --script prints the commands and their undo):\n" << remedies;
  return 0;
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "[--cpu N] [--script]",
          "Show what on this machine would disturb a measurement",
          {{"cpu", "N", "the CPU to examine (default: the one that rib run takes)"},
           {"script", "", "print a script that applies the remedies and undoes them; run nothing"},
           format_option()},
          0,
          0,
          run_doctor};
}

}  // namespace rib
