#include "watch/names.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "watch/prologue.hpp"

namespace rib::watch {
namespace {

using build::Symbol;

/// They act on where they were called from, or are not called at all.
constexpr std::array<std::string_view, 8> bound_to_caller = {
    "dlopen", "dlmopen", "dlsym", "dlvsym", "dl_iterate_phdr", "_start", "__restore_rt", "__start_context"};

bool is_go(const build::Symbols& file) { return file.has_section(".go.buildinfo"); }

/// Without a version, and without the compiler's suffixes, such as .isra.0.
std::string bare(const Symbol& symbol) {
  return symbol.mangled.substr(0, symbol.mangled.find_first_of(".@", 1));
}

std::string readable(const std::string& mangled) {
  return replace_all(replace_all(Symbol{.mangled = mangled}.readable(), "(anonymous namespace)::", ""),
                     "[abi:cxx11]", "");
}

bool is_cold_part(const Symbol& symbol) { return symbol.mangled.find(".cold") != std::string::npos; }

Code code_of(const build::Symbols& file, const Symbol& symbol) {
  return {symbol.begin, file.bytes_at(symbol.begin).substr(0, symbol.end - symbol.begin)};
}

std::string refusal_of(const build::Symbols& file, const Symbol& symbol, Prologue& prologue) {
  if (is_go(file)) return "it is in a Go program, whose stacks move";
  if (symbol.is_indirect)
    return "the loader chooses among several versions of it; name one of those, which may need a debug file";
  std::vector<Code> other_parts;
  for (const Symbol& other : file.all()) {
    if (other.begin == symbol.begin && std::ranges::count(bound_to_caller, bare(other)) > 0)
      return "what it does depends on where it is called from";
    if (is_cold_part(other) && bare(other) == bare(symbol)) other_parts.push_back(code_of(file, other));
    if (other.is_function && other.begin > symbol.begin &&
        other.begin < std::min(symbol.begin + 16, symbol.end))
      return "another function begins among its first instructions";
  }
  return move_prologue(code_of(file, symbol), other_parts, prologue);
}

}  // namespace

std::string without_signature(const std::string& readable) {
  int depth = 0;
  std::size_t end = readable.rfind(')');
  if (end == std::string::npos) return readable;
  while (end > 0 && (depth += readable[end] == ')' ? 1 : readable[end] == '(' ? -1 : 0) > 0) --end;
  std::size_t begin = 0;
  for (std::size_t at = 0; at < std::min(end, readable.find("operator")); ++at) {
    depth += readable[at] == '<' || readable[at] == '('   ? 1
             : readable[at] == '>' || readable[at] == ')' ? -1
                                                          : 0;
    if (readable[at] == ' ' && depth == 0) begin = at + 1;
  }
  return readable.substr(begin, end - begin);
}

Names::Version Names::version_of(const std::filesystem::path& file) {
  std::error_code gone;
  return {std::filesystem::canonical(file, gone), std::filesystem::last_write_time(file, gone)};
}

void Names::read_program(const std::filesystem::path& program) {
  if (const std::string reason = why_unsupported(); !reason.empty()) throw InputError(reason);
  program_ = version_of(program);
  const build::Symbols symbols(program);
  if (is_go(symbols))
    throw InputError(one_line(
        fmt::format("{} is a Go program, whose stacks move and whose calls follow rules of their own",
                    program.native())));
  in_program_ = find_matches(symbols, program_.first.filename().native());
  if (in_program_.size() > most_functions)
    throw InputError(
        fmt::format("{} functions have these names, and at most {} can be watched; narrow the patterns",
                    in_program_.size(), most_functions));
}

std::vector<Match> Names::matches_in(const std::filesystem::path& file) {
  const Version version = version_of(file);
  if (version == program_) return in_program_;
  return find_matches(build::Symbols(file), version.first.filename().native());
}

std::vector<Match> Names::find_matches(const build::Symbols& symbols, const std::string& library) {
  std::vector<Match> matches;
  const Symbol* previous = nullptr;
  for (const Symbol& symbol : symbols.all()) {
    if (!symbol.is_function || is_cold_part(symbol)) continue;
    const std::string mangled = bare(symbol);
    const std::string whole = readable(mangled);
    const std::string name = without_signature(whole);
    const std::string of_template =
        name.ends_with('>') ? name.substr(0, name.find('<', name.rfind("::", name.find('<')) + 1)) : name;
    for (std::size_t p = 0; p < patterns_.size(); ++p) {
      const std::string& pattern = patterns_[p];
      const auto is_named = [&](const std::string& form) {
        return form == pattern || fnmatch(pattern.c_str(), form.c_str(), 0) == 0;
      };
      // The star of a pointer in a signature is no wildcard, and a pattern is not meant for the mangled name.
      const bool is_match = symbol.mangled == pattern || mangled == pattern || whole == pattern ||
                            is_named(name) || is_named(of_template);
      if (!is_match) {
        note_if_near(p, name);
        continue;
      }
      if (previous == nullptr || previous->begin != symbol.begin) {
        const std::string_view suffix = std::string_view(symbol.mangled).substr(mangled.size());
        Match& match =
            matches.emplace_back(Match{whole + std::string(suffix.starts_with('.') ? suffix : ""), library});
        match.refusal = refusal_of(symbols, symbol, match.prologue);
      }
      matches.back().patterns.push_back(p);
      previous = &symbol;
    }
  }
  return matches;
}

void Names::note_if_near(std::size_t pattern, const std::string& name) {
  constexpr std::size_t most_near = 5;
  const std::string typed = lower_case(replace_all(without_signature(patterns_[pattern]), "*", ""));
  const std::string known = lower_case(name);
  const std::size_t longer_by = std::max(known.size(), typed.size()) - std::min(known.size(), typed.size());
  const std::size_t most_edits = 1 + typed.size() / 4;
  const bool holds_it = typed.size() > 2 && known.find(typed) != std::string::npos;
  const std::size_t distance = longer_by <= most_edits ? edit_distance(typed, known) : longer_by;
  auto& found = near_[pattern];
  if ((distance > most_edits && !holds_it) || std::ranges::count(found, std::pair(distance, name)) > 0)
    return;
  found.emplace_back(distance, name);
  std::ranges::sort(found);
  found.resize(std::min(found.size(), most_near));
}

std::vector<std::string> Names::near(std::size_t pattern) const {
  std::vector<std::string> names;
  for (const auto& [distance, name] : near_[pattern]) names.push_back(name);
  return names;
}

}  // namespace rib::watch
