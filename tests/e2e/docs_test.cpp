#include <regex>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

TEST_CASE("the manual names every workload") {
  const std::string page = read_file(source_folder() / "docs/workloads.md");
  const std::vector<CsvRow> rows = Session().rows({"list", "workloads"});
  REQUIRE(!rows.empty());
  for (const CsvRow& row : rows) CHECK_THAT(page, Says("`" + row.at("workload") + "`"));
}

/// Whether a Markdown page has a heading that a link can reach as `#anchor`.
bool has_anchor(const std::filesystem::path& page, const std::string& anchor) {
  return std::ranges::any_of(split(read_file(page), '\n'), [&](std::string line) {
    if (!line.starts_with('#')) return false;
    std::erase_if(line, [](unsigned char c) { return std::ispunct(c) != 0 && c != '-' && c != '_'; });
    return replace_all(lower_case(trim(line)), " ", "-") == anchor;
  });
}

TEST_CASE("every link of the manual leads to a file and a heading") {
  std::vector pages = {source_folder() / "README.md", source_folder() / "results/README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(source_folder() / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  const std::regex link(R"(\]\(([-\w./]*)(?:#([-\w]+))?\))");
  for (const std::filesystem::path& page : pages) {
    const std::string text = read_file(page);
    for (std::sregex_iterator found(text.begin(), text.end(), link); found != std::sregex_iterator();
         ++found) {
      INFO(page.filename() << " has " << found->str());
      const std::filesystem::path target = found->str(1).empty() ? page : page.parent_path() / found->str(1);
      CHECK(
          (std::filesystem::exists(target) && (found->str(2).empty() || has_anchor(target, found->str(2)))));
    }
  }
}

}  // namespace
}  // namespace rib::test
