#include <iostream>

#include "base/output.hpp"
#include "cli/commands.hpp"
#include "report/page.hpp"
#include "store/profile_store.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

int run_report(const Arguments& arguments) {
  const fs::path path = arguments.operands()[0];
  const Store store = Store::open(path);
  const fs::path output = arguments.text("output").value_or(fs::path(path).replace_extension(".html"));
  declare_output(output);
  const Page page = make_page(store, "RIB report: " + path.filename().native(), ProfileStore(store).runs(),
                              calibration_of(arguments));
  write_output(output, page.html);
  if (!page.missing_pictures.empty())
    std::cerr << "rib: warning: the page has no pictures: " << page.missing_pictures << '\n';
  std::cerr << "Wrote " << output.native() << '\n';
  return 0;
}

}  // namespace

Command report_command() {
  return {"report",
          "STORE [-o FILE.html]",
          "Write one self-contained page, with failed gates and the largest findings first",
          {{"output,o", "FILE", "the page (default: beside the store)"}, calibration_option()},
          1,
          1,
          run_report};
}

}  // namespace rib
