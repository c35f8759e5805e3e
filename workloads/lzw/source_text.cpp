#include "workloads/lzw/source_text.hpp"

#include <array>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace rib::lzw {
namespace {

using namespace std::string_view_literals;

// In these patterns $ is a name, % a type, # a number and @ a few words.
constexpr std::array statements = {"$ = $($, $);"sv,
                                   "% $ = $->$;"sv,
                                   "if ($ == NULL) return -#;"sv,
                                   "/* @ */"sv,
                                   "$->$ = $;"sv,
                                   "$($, &$, sizeof(%));"sv,
                                   "if ($ < # && !$) goto $;"sv,
                                   "for (int i = 0; i < $; i++) $[i] = $;"sv,
                                   "$ += $ * #;"sv,
                                   "$(\"@\\n\", $);"sv,
                                   "while ($($) != #) $++;"sv,
                                   "$ |= $ << #;"sv};
constexpr std::array types = {"int"sv,    "const char *"sv, "size_t"sv,   "unsigned long"sv,
                              "void *"sv, "bool"sv,         "uint32_t"sv, "double"sv};

/// Writes one module after another. Each has names of its own, built from a vocabulary that all share, so
/// a large dictionary pays and a full one goes stale, as with real source.
class Author {
 public:
  explicit Author(std::uint64_t seed) : random_(seed), words_(2000), names_(120) {
    for (std::string& word : words_) {
      for (std::size_t syllables = 1 + below(3); syllables > 0; --syllables) {
        word += favourite("tsrnlcdpmfgbvhkwxz"sv);
        word += favourite("eaiou"sv);
        if (below(2) == 0) word += favourite("tnrsldck"sv);
      }
    }
  }

  std::string_view next_module() {
    text_.clear();
    for (std::string& name : names_) {
      name = favourite(words_);
      if (below(3) > 0) name.append("_").append(favourite(words_));
    }
    expand("/*\n * @\n * @\n */\n");
    for (std::size_t functions = 5 + below(40); functions > 0; --functions) {
      expand("\n/* @ */\nstatic % $(struct $ *$, % $)\n{\n");
      for (std::size_t lines = 2 + below(16); lines > 0; --lines) {
        text_.append(4 * (1 + below(2)), ' ');
        expand(favourite(statements));
        text_ += '\n';
      }
      expand("    return $;\n}\n");
    }
    return text_;
  }

 private:
  // Not a standard distribution, whose results differ between libraries.
  std::size_t below(std::size_t bound) { return random_() % bound; }

  /// Early items are drawn far more often than late ones.
  template <class Items>
  typename Items::value_type favourite(const Items& items) {
    return items[below(1 + below(1 + below(items.size())))];
  }

  void expand(std::string_view pattern) {
    for (const char symbol : pattern) {
      if (symbol == '$') {
        text_ += favourite(names_);
      } else if (symbol == '%') {
        text_ += favourite(types);
      } else if (symbol == '#') {
        text_ += std::to_string(below(1 + below(256)));
      } else if (symbol == '@') {
        text_ += favourite(words_);
        for (std::size_t more = 1 + below(6); more > 0; --more) text_.append(" ").append(favourite(words_));
      } else {
        text_ += symbol;
      }
    }
  }

  std::mt19937_64 random_;
  std::vector<std::string> words_;
  std::vector<std::string> names_;
  std::string text_;
};

}  // namespace

void write_source_text(const FileDescriptor& file, std::uint64_t bytes, std::uint64_t seed) {
  Author author(seed);
  while (bytes > 0) {
    const std::string_view text = author.next_module().substr(0, bytes);
    file.write_all(text);
    bytes -= text.size();
  }
}

}  // namespace rib::lzw
