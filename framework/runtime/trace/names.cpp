#include "runtime/trace/names.hpp"

#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstdlib>
#include <stdexcept>
#include <tuple>

namespace rib::trace {
namespace {

const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                  .find_debuginfo = dwfl_standard_find_debuginfo};

std::vector<Names::Symbol> symbols_of(Dwfl_Module* handle) {
  std::vector<Names::Symbol> symbols;
  for (int i = 1, count = dwfl_module_getsymtab(handle); i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* const name = dwfl_module_getsym_info(handle, i, &symbol, &address, nullptr, nullptr, nullptr);
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (name != nullptr && symbol.st_size > 0 && symbol.st_shndx != SHN_UNDEF &&
        (type == STT_FUNC || type == STT_OBJECT))
      symbols.push_back({address, address + symbol.st_size, name});
  }
  // Of several names for one address, the shortest is usually the public one.
  std::ranges::sort(symbols, {},
                    [](const Names::Symbol& one) { return std::tuple(one.begin, one.mangled.size()); });
  symbols.erase(std::ranges::unique(symbols, {}, &Names::Symbol::begin).begin(), symbols.end());
  return symbols;
}

}  // namespace

std::string Names::Symbol::readable() const {
  // The demangler would take a C name such as "f" for a type.
  return mangled.starts_with("_Z") ? boost::core::demangle(mangled.c_str()) : mangled;
}

Names::Names(const Footprint& footprint) : footprint_(footprint), session_(dwfl_begin(&callbacks), dwfl_end) {
  if (!session_) throw std::runtime_error(fmt::format("cannot read symbols: {}", dwfl_errmsg(-1)));
  unsetenv("DEBUGINFOD_URLS");  // a download may take minutes
}

const Names::Module& Names::module_at(std::uint64_t address) {
  const LoadedFile* const file = footprint_.file_at(address);
  const auto [known, is_new] = modules_.try_emplace(file);
  Module& module = known->second;
  if (!is_new || file == nullptr) return module;
  dwfl_report_begin_add(session_.get());
  module.handle =
      dwfl_report_elf(session_.get(), file->path.c_str(), file->path.c_str(), -1, file->bias, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  if (module.handle != nullptr) module.symbols = symbols_of(module.handle);
  return module;
}

const Names::Symbol* Names::symbol_at(std::uint64_t address) {
  const std::vector<Symbol>& symbols = module_at(address).symbols;
  const auto after = std::ranges::upper_bound(symbols, address, {}, &Symbol::begin);
  return after != symbols.begin() && address < (after - 1)->end ? &*(after - 1) : nullptr;
}

std::string Names::section_at(std::uint64_t address) {
  Dwfl_Module* const handle = module_at(address).handle;
  GElf_Addr bias = 0;
  Elf* const file = handle != nullptr ? dwfl_module_getelf(handle, &bias) : nullptr;
  std::size_t names = 0;
  if (file == nullptr || elf_getshdrstrndx(file, &names) != 0) return "";
  GElf_Shdr header{};
  for (Elf_Scn* section = elf_nextscn(file, nullptr); gelf_getshdr(section, &header) != nullptr;
       section = elf_nextscn(file, section)) {
    const bool is_loaded = (header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC;
    if (!is_loaded || address - bias - header.sh_addr >= header.sh_size) continue;
    const char* const name = elf_strptr(file, names, header.sh_name);
    return name != nullptr ? name : "";
  }
  return "";
}

std::string Names::source_at(std::uint64_t address) {
  Dwfl_Module* const handle = module_at(address).handle;
  Dwfl_Line* const line = handle != nullptr ? dwfl_module_getsrc(handle, address) : nullptr;
  int number = 0;
  const char* const file =
      line != nullptr ? dwfl_lineinfo(line, nullptr, &number, nullptr, nullptr, nullptr) : nullptr;
  // A compiler gives the instructions that follow the meter's own the meter's line.
  const bool is_named =
      file != nullptr && std::string_view(file).find("/rib/arch/") == std::string_view::npos;
  return is_named ? fmt::format("{}:{}", file, number) : "";
}

}  // namespace rib::trace
