#include "build/checkout.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "base/files.hpp"
#include "base/text.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

std::deque<Checkout>& checkouts() {
  static std::deque<Checkout> all;
  return all;
}

}  // namespace

std::vector<std::string> folders_in(const std::string& variable) {
  const char* const value = std::getenv(variable.c_str());
  return split(value != nullptr ? value : "", ':');
}

fs::path Checkout::counterpart(const fs::path& path) const {
  if (path.empty()) return {};
  // Links are followed last, since one in the tree may have led elsewhere at the time of the copy.
  std::error_code error;
  fs::path whole = fs::absolute(path).lexically_normal();
  if (!lies_in(whole, work_tree)) whole = fs::weakly_canonical(fs::absolute(path), error);
  if (error || lies_in(whole, copy) || !lies_in(whole, work_tree)) return {};
  return whole == work_tree ? copy : copy / whole.lexically_relative(work_tree);
}

std::string Checkout::redirected(const std::string& word) const {
  const bool is_list = word.starts_with("-Wl,");
  std::vector<std::string> parts = is_list ? split(word, ',') : std::vector{word};
  for (std::string& part : parts) {
    for (const std::string_view option :
         {"-I", "-L", "-isystem", "-iquote", "-idirafter", "-include", "-rpath=", "@", ""}) {
      if (!part.starts_with(option)) continue;
      std::error_code missing;
      if (const fs::path old = counterpart(part.substr(option.size())); fs::exists(old, missing))
        part = std::string(option) + old.native();
      break;
    }
  }
  return join(parts, ",");
}

std::vector<std::string> Checkout::search_flags() const {
  std::vector<std::string> flags;
  // Only the older kind of run path comes before LD_LIBRARY_PATH.
  for (const auto& [variable, option] : {std::pair("CPATH", "-I"),
                                         {"LIBRARY_PATH", "-L"},
                                         {"LD_LIBRARY_PATH", "-Wl,--disable-new-dtags,-rpath,"}}) {
    for (const std::string& folder : folders_in(variable)) {
      if (const fs::path old = counterpart(folder); fs::exists(old)) flags.push_back(option + old.native());
    }
  }
  return flags;
}

void declare_checkout(const Checkout& checkout) { checkouts().push_back(checkout); }

const Checkout* checkout_of(const fs::path& source) {
  const auto found =
      std::ranges::find_if(checkouts(), [&](const Checkout& one) { return lies_in(source, one.copy); });
  return found != checkouts().end() ? &*found : nullptr;
}

}  // namespace rib::build
