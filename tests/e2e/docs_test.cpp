#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

TEST_CASE("the reference page of the workloads is what rib list prints") {
  const Session session;
  const std::string page = read_file(source_folder() / "docs/workloads.md");
  const std::string mark = "<!-- The rest is the output of: rib list workloads --format markdown -->\n\n";
  INFO("Renew it with docs/renew-workloads.sh");
  CHECK(page.substr(page.find(mark) + mark.size()) ==
        session.rib({"list", "workloads", "--format", "markdown"}).out);
}

}  // namespace
}  // namespace rib::test
