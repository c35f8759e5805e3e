#include "build/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "build/compile.hpp"
#include "platform/parallel.hpp"

namespace rib::build {
namespace {

constexpr std::size_t line_bytes = 64;
constexpr std::size_t lines_in_a_page = 64;

/// The directives that stand between a function's section and its label.
bool is_preamble(std::string_view word) {
  constexpr std::array<std::string_view, 10> directives = {".align",    ".p2align", ".balign", ".globl",
                                                           ".global",   ".weak",    ".hidden", ".protected",
                                                           ".internal", ".type"};
  return std::ranges::count(directives, word) > 0;
}

/// One plug-in on its way to its placements.
class Rebuild {
 public:
  Rebuild(Recipe recipe, std::filesystem::path stem) : recipe_(std::move(recipe)), stem_(std::move(stem)) {}

  [[nodiscard]] std::string object(std::size_t placement) const {
    return fmt::format("{}-{}", stem_.native(), placement);
  }

  // A source that cannot be built in this way just keeps its one placement.
  void compile() try {
    for (const auto& [place, unit] : recipe_.units)
      assemblies_.push_back(read_file(build::compile(unit, {"-S", "-w", "-g0"}).file));
  } catch (const InputError&) {
    assemblies_.clear();
  }

  void link(std::size_t placement) {
    if (assemblies_.empty()) return;
    Words files;
    std::set<std::string> functions;
    for (const std::string& assembly : assemblies_) {
      ShiftedAssembly shifted = shift_functions(assembly, placement);
      write_file(files.emplace_back(fmt::format("{}-{}-{}.s", stem_.native(), placement, files.size())),
                 shifted.text);
      functions.merge(shifted.functions);
    }
    Words flags = executable_flags();
    flags.insert(flags.end(), {"-w", "-g0"});
    try {
      build::link(recipe_, files, flags, object(placement));
    } catch (const InputError&) {
      return;
    }
    for (const std::string& line :
         split(run_process({"nm", "--defined-only", "--portability", object(placement)}).out, '\n')) {
      const Words fields = split(line, ' ');  // name, kind and address
      if (functions.contains(fields.at(0)))
        addresses_.at(placement)[fields[0]] = std::stoull(fields.at(2), nullptr, 16);
    }
  }

  /// Whether every build is there, and most functions have been at every offset.
  [[nodiscard]] bool has_moved() const {
    std::map<std::string, std::set<std::uint64_t>> seen;
    for (const auto& build : addresses_) {
      if (build.empty()) return false;
      for (const auto& [function, address] : build) seen[function].insert(address % line_bytes);
    }
    return 2 * std::ranges::count_if(seen,
                                     [](const auto& one) { return one.second.size() >= placing::offsets; }) >
           std::ssize(seen);
  }

 private:
  Recipe recipe_;
  std::filesystem::path stem_;
  std::vector<std::string> assemblies_;
  std::array<std::map<std::string, std::uint64_t>, placing::builds> addresses_;
};

}  // namespace

ShiftedAssembly shift_functions(std::string_view assembly, std::size_t placement) {
  const auto padding = [](std::size_t bytes) {
    return fmt::format("\t.balign {}\n\t.fill {},1,0\n", line_bytes, bytes);
  };
  const std::size_t lines = (Hash().add(placement).add("lines").value() >> 32) % lines_in_a_page;
  ShiftedAssembly shifted{"\t.text\n" + padding(lines * line_bytes)};
  std::string preamble;
  std::string function;
  bool is_handwritten = false;  // such code may fall through to a label
  for (const std::string& whole : split(assembly, '\n')) {
    const std::string_view line = trim(whole);
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    if (line.ends_with("APP") && line.find_first_of("#/") == 0) is_handwritten = !line.ends_with("NO_APP");
    if (is_preamble(word)) {
      const std::size_t comma = line.rfind(',');
      if (word == ".type" && comma != std::string_view::npos &&
          line.find("function", comma) != std::string_view::npos)
        function = trim(line.substr(word.size(), comma - word.size()));
      preamble += whole + '\n';
      continue;
    }
    // A cold part lies inside its function's unwinding range, and is seldom run.
    if (word == function + ":" && !is_handwritten && function.find(".cold") == std::string::npos) {
      shifted.text += padding(placement % placing::offsets * (line_bytes / placing::offsets));
      shifted.functions.insert(function);
    }
    shifted.text += std::exchange(preamble, {}) + whole + '\n';
  }
  shifted.text += preamble;
  return shifted;
}

std::map<std::string, std::vector<std::string>> place(const std::set<std::string>& plugins) {
  std::vector<std::pair<std::string, Rebuild>> rebuilds;
  for (const std::string& plugin : plugins) {
    const Built* const built = how_built(plugin);
    // With link-time optimisation the code does not exist before the link, so there is nothing to shift.
    const auto is_lto = [](const std::string& word) { return word.starts_with("-flto"); };
    if (built == nullptr || std::ranges::any_of(built->recipe.command, is_lto)) continue;
    rebuilds.emplace_back(plugin, Rebuild(built->recipe, new_work_path()));
  }
  in_parallel(rebuilds.size(), [&](std::size_t i) { rebuilds[i].second.compile(); });
  in_parallel(rebuilds.size() * placing::builds,
              [&](std::size_t i) { rebuilds[i / placing::builds].second.link(i % placing::builds); });
  std::map<std::string, std::vector<std::string>> builds;
  for (const auto& [plugin, rebuild] : rebuilds) {
    for (std::size_t i = 0; i < placing::builds && rebuild.has_moved(); ++i)
      builds[plugin].push_back(rebuild.object(i));
  }
  return builds;
}

}  // namespace rib::build
