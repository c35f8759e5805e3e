#include "build/toolchain.hpp"

#include <fmt/format.h>
#include <wordexp.h>

#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "build/checkout.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

Words words_of_variable(const char* name) {
  const char* const value = std::getenv(name);
  return words_of(one_line(value != nullptr ? value : ""), name);
}

/// A project's flags may name the other language's standard, and the library that RIB's header replaces.
bool is_out_of_place(const std::string& word, bool as_c) {
  if (word.starts_with("-std=")) return (word.find("++") == std::string::npos) != as_c;
  return word == "-lbenchmark" || word == "-lbenchmark_main" || word == "-shared";
}

/// As the compiler would, it takes @FILE for the words in that file, if there is one.
void add_word(Words& command, const std::string& given, bool as_c, const Checkout* checkout, int depth = 0) {
  constexpr int deepest = 16;
  const std::string word = checkout != nullptr ? checkout->redirected(given) : given;
  const std::optional<std::string> text =
      word.starts_with('@') && depth < deepest ? read_setting(word.substr(1)) : std::nullopt;
  if (!text && !is_out_of_place(word, as_c)) command.push_back(word);
  for (const std::string& inner : boost::program_options::split_unix(text.value_or(""), " \t\r\n"))
    add_word(command, inner, as_c, checkout, depth + 1);
}

}  // namespace

bool is_c(const fs::path& path) { return path.extension() == ".c"; }

bool is_source(const fs::path& path) {
  const std::string extension = path.extension();
  return is_c(path) || extension == ".cpp" || extension == ".cc" || extension == ".cxx" ||
         extension == ".c++" || extension == ".CPP" || extension == ".C";
}

Words words_of(std::string_view text, std::string_view where) {
  wordexp_t expansion{};
  if (wordexp(std::string(text).c_str(), &expansion, WRDE_NOCMD) != 0) {
    throw InputError(
        fmt::format("{}: cannot split '{}' into words; close its quotes, and quote any of `|&;<>(){{}}",
                    where, one_line(text)));
  }
  const std::unique_ptr<wordexp_t, decltype(&wordfree)> owner(&expansion, wordfree);
  return {expansion.we_wordv, expansion.we_wordv + expansion.we_wordc};
}

Words flags_in(const fs::path& source) {
  std::string text;
  try {
    text = read_file(source);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot read the plug-in {}", error.what()));
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  Words flags;
  std::size_t number = 0;
  for (const std::string& whole : split(text, '\n')) {
    const std::string_view line = trim(whole);
    const std::size_t colon = line.find(':');
    ++number;
    if (!line.starts_with("//") || colon == std::string_view::npos) continue;
    if (name_key(line.substr(2, colon - 2)) != "rib_flags") continue;
    for (const std::string& word :
         words_of(line.substr(colon + 1), fmt::format("{}:{}", source.native(), number))) {
      flags.push_back(replace_all(word, "@DIR@", source.parent_path().native()));
    }
  }
  return flags;
}

Words& given_flags() {
  static Words flags;
  return flags;
}

// RIB's flags come first, so that the user's win, and libraries follow the source that needs them.
Words command_for(bool as_c, const Words& inputs, const Words& flags) {
  Words command = words_of_variable(as_c ? "CC" : "CXX");
  if (command.empty()) command = {as_c ? "cc" : "c++"};
  if (!as_c) command.emplace_back("-std=gnu++20");
  const Checkout* const checkout = inputs.empty() ? nullptr : checkout_of(inputs.front());
  for (const Words& part :
       {Words{"-O2", "-g", "-I", sdk_folder(), "-I", sdk_folder() / "rib/google"},
        words_of_variable(as_c ? "CFLAGS" : "CXXFLAGS"), words_of_variable("LDFLAGS"), inputs, flags,
        words_of_variable("LDLIBS"), checkout != nullptr ? checkout->search_flags() : Words(),
        as_c ? Words{"-lm"} : Words()}) {
    for (const std::string& word : part) add_word(command, word, as_c, checkout);
  }
  return command;
}

bool is_input(const std::string& word, const std::string& previous) {
  const std::string extension = fs::path(word).extension();
  const bool is_built = extension == ".o" || extension == ".a" || extension == ".so" || extension == ".s" ||
                        extension == ".S" || word.find(".so.") != std::string::npos;
  return !word.starts_with('-') && previous != "-include" && (is_source(word) || is_built);
}

Words without_linking(const Words& command) {
  const Words with_value = {"-l", "-L", "-Xlinker", "-z", "-u", "-T"};
  const Words switches = {"-pie", "-no-pie", "-rdynamic", "-s"};
  Words left = {command.front()};
  for (std::size_t i = 1; i < command.size(); ++i) {
    const std::string& word = command[i];
    const bool is_for_linker = word.starts_with("-l") || word.starts_with("-L") || word.starts_with("-Wl,") ||
                               word.starts_with("-static") || word.starts_with("-fuse-ld") ||
                               std::ranges::count(switches, word) > 0;
    if (std::ranges::count(with_value, word) > 0) {
      ++i;
    } else if (!is_for_linker && !is_input(word, command[i - 1])) {
      left.push_back(word);
    }
  }
  return left;
}

ProcessResult run_compiler(const Words& command, const std::string& sources) {
  ProcessResult result;
  try {
    result = run_process(command, {}, ".", work_folder());
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("{}; set CXX to a C++20 compiler, and CC to a C compiler", error.what()));
  }
  if (result.status == 0) return result;
  if (result.err.find(std::strerror(ENOSPC)) != std::string::npos)
    throw std::runtime_error(fmt::format(
        "the cache's disk ran full while {} was compiled; make room, or set XDG_CACHE_HOME to another folder",
        sources));
  throw InputError(fmt::format("{} did not compile:\n{}", sources, trim(result.err)));
}

}  // namespace rib::build
