#include "study/explain/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/cache_folder.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace rib::explain {
namespace {

constexpr std::size_t most_name_bytes = 40;
constexpr std::string_view timer_folder = "/rib/arch/";

/// The signs of an operator's name are no brackets.
std::string without_brackets(std::string_view name, std::string_view openers, std::string_view closers) {
  constexpr std::string_view word = "operator";
  std::string text;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    std::size_t length = 1;
    if (name.substr(at).starts_with(word)) {
      const std::string_view rest = name.substr(at + word.size());
      length = word.size() + (rest.starts_with("()") || rest.starts_with("[]")
                                  ? 2
                                  : std::min(rest.find_first_not_of("<>-="), rest.size()));
    } else if (openers.find(name[at]) != std::string_view::npos) {
      ++depth;
    } else if (depth > 0 && closers.find(name[at]) != std::string_view::npos) {
      --depth;
      continue;
    }
    if (depth == 0) text += name.substr(at, length);
    at += length - 1;
  }
  return text;
}

std::string plain(const std::string& name) {
  const std::string text =
      without_brackets(one_line(replace_all(name, "(anonymous namespace)::", "")), "([", ")]");
  return std::string(trim(replace_all(replace_all(replace_all(text, " const", ""), " &&", ""), " &", "")));
}

/// A name's end says most.
std::string cut_to_fit(const std::string& text) {
  if (text.size() <= most_name_bytes) return text;
  std::size_t begin = text.size() - most_name_bytes + 3;
  while ((text[begin] & 0xc0) == 0x80) ++begin;  // whole characters
  return "..." + text.substr(begin);
}

}  // namespace

Names::File& Names::file_of(Site site) {
  const std::string path = site.file != nullptr ? site.file->path : "";
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  // What RIB has compiled goes by a hash, which would tell the user nothing.
  const bool is_compiled = !path.empty() && lies_in(path, std::filesystem::weakly_canonical(cache_folder()));
  return files_
      .emplace(path, File{build::Symbols(path),
                          is_compiled ? "the plug-in" : std::filesystem::path(path).filename().native()})
      .first->second;
}

std::string Names::section_name(Site site) {
  const std::string section = file_of(site).symbols.section_at(site.offset());
  return (section.empty() ? "part" : section) + " of " + library_at(site);
}

// A compiler gives the instructions that follow the meter's own the meter's line, so that is left out.
std::string Names::source_at(Site site) {
  const std::string source = file_of(site).symbols.source_at(site.offset());
  return source.find(timer_folder) == std::string::npos ? source : "";
}

std::string Names::function_name(Site site, std::uint64_t function) {
  if (site.file == nullptr) return "generated code";
  if (const build::Symbol* const symbol = symbol_at(site)) {
    // A Python function has no machine code of its own, so the runtime's call of it stands for it.
    const std::string name = symbol->readable();
    return name.starts_with("rib::bridge::") && name.find("PythonFunction::") != std::string::npos
               ? "the Python function"
               : name;
  }
  if (function == 0 || file_of(site).symbols.section_at(site.offset()) != ".text") return section_name(site);
  return fmt::format("{}+{:#x}", library_at(site), function - site.file->bias);
}

const std::vector<Call>& Names::calls_at(Site site, std::uint64_t function) {
  File& file = file_of(site);
  const auto [known, is_new] = file.calls.try_emplace(site.offset());
  std::vector<Call>& calls = known->second;
  if (!is_new) return calls;
  calls.push_back({function_name(site, function), file.name});
  for (build::InlinedCall& inlined : file.symbols.inlined_at(site.offset())) {
    calls.back().source = std::move(inlined.source);
    calls.push_back({std::move(inlined.function), file.name});
  }
  calls.back().source = file.symbols.source_at(site.offset());
  // The meter's fence waits for what the user's code has begun, so its time is that code's.
  if (const std::size_t at = calls.back().source.find(timer_folder); at != std::string::npos) {
    const std::string sdk = calls.back().source.substr(0, at) + "/rib/";
    while (calls.size() > 1 && calls.back().source.starts_with(sdk)) calls.pop_back();
  }
  return calls;
}

std::string short_name(const std::string& name) {
  const std::string text = plain(name);
  return text.size() <= most_name_bytes ? text : cut_to_fit(without_brackets(text, "<", ">"));
}

std::string short_function_name(const std::string& name) {
  const std::string text = plain(name);
  // Only a template's name has that type, and a space after it.
  const std::string bare = without_brackets(text, "<", ">");
  const std::size_t space = bare.rfind(' ', bare.find("operator"));
  if (bare == text || space == std::string::npos) return short_name(name);
  const bool is_simple = text.starts_with(bare.substr(0, space + 1));
  return short_name(is_simple ? text.substr(space + 1) : bare.substr(space + 1));
}

}  // namespace rib::explain
