#include "build/compile.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "platform/parallel.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

/// What this process has compiled.
struct Builds {
  std::map<fs::path, fs::path> executables;     ///< by source
  std::map<fs::path, Built> built;              ///< by executable
  std::map<fs::path, fs::path> shared_objects;  ///< likewise
};

Builds& builds() {
  static Builds all;
  return all;
}

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Otherwise the linker would complain of symbols that mean nothing to the user.
void refuse_other_frameworks(const fs::path& source) {
  const std::string text = read_setting(source).value_or("");
  const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  if (has("benchmark/benchmark.h") || has("<rib/") || has("\"rib/")) return;
  const bool is_catch = (has("catch2/") || has("catch.hpp") || has("catch_amalgamated")) && has("BENCHMARK");
  if (!is_catch && !(has("nanobench.h") && has("Bench"))) return;
  throw InputError(fmt::format(
      "{} is written for {}, whose benchmarks RIB cannot run. For each {}, write:\n\n"
      "  #include <benchmark/benchmark.h>\n"
      "  static void Name(benchmark::State& state) {{\n"
      "    // the set-up\n"
      "    for (auto _ : state) benchmark::DoNotOptimize(work());\n"
      "  }}\n"
      "  BENCHMARK(Name);\n\n"
      "RIB has that header, and supplies main.",
      one_line(source.native()), is_catch ? "Catch2" : "nanobench",
      is_catch ? R"(BENCHMARK("Name") { return work(); })" : R"(Bench().run("Name", [&] { work(); }))"));
}

/// With these the compiler reads files that the preprocessor does not see.
bool reads_unseen_files(const Words& command, const std::string& preprocessed) {
  const auto reads = [](const std::string& word) {
    return std::ranges::any_of(
        Words{"-fprofile", "-fauto-profile", "-fbranch-probabilities", "--coverage", "-fplugin",
              "-fpass-plugin", "-fmodule", "-fsanitize-", "-specs", "--specs", "-include-pch", "-Wa,"},
        [&](const std::string& start) { return word.starts_with(start); });
  };
  return std::ranges::any_of(command, reads) || preprocessed.find(".incbin") != std::string::npos ||
         preprocessed.find(".include ") != std::string::npos;
}

std::uint64_t hash_inputs(const std::set<fs::path>& inputs) {
  Hash hash;
  for (const fs::path& input : inputs) hash.add(input.native()).add(digest_of(input));
  return hash.value();
}

/// Adds the headers that -H names to `headers`. Returns a hash of the rest, which -v gives: the compiler's
/// version, what -march=native stands for, and each program that it runs, with the time of its last change.
std::uint64_t read_messages(const std::string& messages, std::set<fs::path>& headers) {
  Hash compiler;
  for (const std::string& line : split(messages, '\n')) {
    const std::size_t depth = line.find_first_not_of('.');
    if (depth > 0 && depth != std::string::npos && line[depth] == ' ') {
      headers.insert(fs::absolute(line.substr(depth + 1)));
      continue;
    }
    compiler.add(line);
    struct stat program {};
    if (line.starts_with(' ') &&
        stat(replace_all(line.substr(1, line.find(' ', 1) - 1), "\"", "").c_str(), &program) == 0 &&
        S_ISREG(program.st_mode))
      compiler.add(static_cast<std::uint64_t>(program.st_mtime))
          .add(static_cast<std::uint64_t>(program.st_size));
  }
  return compiler.value();
}

/// Names it after its contents, so that an edit does not replace the code under a batch that still runs.
Product build_plugin(const Recipe& recipe, const Words& step, const Words& link_flags,
                     std::string_view ending) {
  std::vector<Product> objects(recipe.units.size());
  in_parallel(objects.size(), [&](std::size_t i) {
    objects[i] = compile(std::next(recipe.units.begin(), static_cast<std::ptrdiff_t>(i))->second, step);
  });
  Words files(objects.size());
  std::ranges::transform(objects, files.begin(), &Product::file);
  const fs::path draft = new_work_path();
  Product plugin = link(recipe, files, link_flags, draft);
  for (Product& object : objects) plugin.inputs.merge(object.inputs);
  plugin.file = kept_path(Hash().add(digest_of(draft)).value(),
                          recipe.units.begin()->second.source.stem().native() + std::string(ending));
  if (!are_equal_files(plugin.file, draft)) keep_as(draft, plugin.file);
  plugin.file = fs::canonical(plugin.file);
  return plugin;
}

}  // namespace

// A list of the headers would not do in the place of preprocessing: a new one may hide one that is listed.
Product compile(const Unit& unit, const Words& step) {
  const Words command = joined(unit.command, step);
  const Words preprocess = joined(command, {"-E", "-w", "-Wno-error", unit.source});
  ProcessResult preprocessed;
  try {
    preprocessed = run_compiler(joined(preprocess, {"-H", "-v"}), unit.source);
  } catch (const InputError&) {
    run_compiler(preprocess, unit.source);  // which gives the errors alone
    throw;
  }
  Product product{.inputs = {fs::absolute(unit.source)}};
  Hash key;
  key.add(read_messages(preprocessed.err, product.inputs))
      .add(preprocessed.out)
      .add(fs::current_path().native());
  for (const std::string& word : command) key.add(word);
  const std::uint64_t inputs = hash_inputs(product.inputs);
  const char* const name = step.front() == "-S" ? "unit.s" : "unit.o";
  product.file = kept_path(key.add(inputs).value(), name);
  const bool is_known = !reads_unseen_files(command, preprocessed.out);
  if (is_known && fs::exists(product.file) && !fs::is_empty(product.file)) return product;

  const fs::path draft = new_work_path();
  fmt::print(stderr, "{}", run_compiler(joined(command, {unit.source, "-o", draft}), unit.source).err);
  // What the key does not describe is kept under its contents, where no later command looks.
  if (!is_known || hash_inputs(product.inputs) != inputs)
    product.file = kept_path(Hash().add(digest_of(draft)).value(), name);
  keep_as(draft, product.file);
  return product;
}

Product link(const Recipe& recipe, const Words& objects, const Words& flags, const fs::path& output) {
  Words command;
  Words sources;
  for (std::size_t i = 0; i < recipe.command.size(); ++i) {
    if (recipe.units.contains(i)) sources.push_back(recipe.command[i]);
    command.push_back(recipe.units.contains(i) ? objects.at(sources.size() - 1) : recipe.command[i]);
  }
  const ProcessResult result =
      run_compiler(joined(joined(command, flags), {"-Wl,--trace", "-o", output}), join(sources, ", "));
  fmt::print(stderr, "{}", result.err);
  Product product{output};
  // Linkers name a file as "PATH", "PATH(MEMBER)", "-lNAME (PATH)" or "trace: PATH".
  for (const std::string& line : split(replace_all(result.out, "trace: ", ""), '\n')) {
    const std::size_t open = line.ends_with(')') ? line.rfind('(') : std::string::npos;
    const std::string inside = open != std::string::npos ? line.substr(open + 1, line.size() - open - 2) : "";
    const fs::path file = line.starts_with("-l") ? inside : line.substr(0, open);
    std::error_code none;
    if (fs::is_regular_file(file, none) && !lies_in(file, sdk_folder()))
      product.inputs.insert(fs::canonical(file));
  }
  return product;
}

Words executable_flags() {
  Words flags = {"-Wl,-z,now"};  // or the first sample would pay for binding a symbol
  for (const char* const symbol : {"rib_sdk_revision", "rib_registrations", "rib_entries", "rib_suite"})
    flags.push_back(fmt::format("-Wl,--export-dynamic-symbol={}", symbol));
  flags.push_back(sdk_folder() / spare_main_archive);
  return flags;
}

Recipe recipe_for(bool as_c, const Words& sources, const Words& own_flags) {
  for (const std::string& source : sources) refuse_other_frameworks(source);
  const auto command_in = [&](bool is_c) {
    return command_for(is_c, sources, joined(own_flags, given_flags()));
  };
  Recipe recipe{command_in(as_c)};
  for (std::size_t i = 1; i < recipe.command.size(); ++i) {
    const std::string& word = recipe.command[i];
    if (!is_input(word, recipe.command[i - 1]) || !is_source(word)) continue;
    // A source's own flags go to its own compiler, which may take C for C++.
    const bool is_other_language = !as_c && is_c(word) && std::ranges::count(own_flags, word) == 0;
    recipe.units[i] = {word, without_linking(is_other_language ? command_in(true) : recipe.command)};
  }
  return recipe;
}

fs::path build_executable(const Recipe& recipe) {
  Product executable = build_plugin(recipe, {"-c"}, executable_flags(), "");
  builds().built[executable.file] = {recipe, std::move(executable.inputs)};
  return executable.file;
}

fs::path build_source(const fs::path& source) {
  std::map<fs::path, fs::path>& known = builds().executables;
  const fs::path absolute = fs::weakly_canonical(fs::absolute(source));
  if (!known.contains(absolute))
    known.emplace(absolute, build_executable(recipe_for(is_c(absolute), {absolute}, flags_in(absolute))));
  return known.at(absolute);
}

const Built* how_built(const fs::path& executable) {
  const auto found = builds().built.find(executable);
  return found != builds().built.end() ? &found->second : nullptr;
}

fs::path build_shared_object(const fs::path& executable) {
  std::map<fs::path, fs::path>& known = builds().shared_objects;
  if (!known.contains(executable)) {
    known.emplace(executable,
                  build_plugin(how_built(executable)->recipe, {"-c", "-fPIC", "-fvisibility=hidden"},
                               {"-shared", "-fPIC", "-Wl,-z,now,-z,defs,-Bsymbolic"}, ".so")
                      .file);
  }
  return known.at(executable);
}

}  // namespace rib::build
