#include "build/symbols.hpp"

#include <elfutils/libdwfl.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <cstdlib>
#include <tuple>

#include "build/source_map.hpp"

namespace rib::build {
namespace {

/// Only what is installed: a download may take minutes.
int find_installed(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* file,
                   const char* link, GElf_Word checksum, char** found) {
  constexpr const char* servers = "DEBUGINFOD_URLS";
  const char* const given = std::getenv(servers);
  const std::string kept = given != nullptr ? given : "";
  unsetenv(servers);
  const int result = dwfl_standard_find_debuginfo(module, data, name, base, file, link, checksum, found);
  if (!kept.empty()) setenv(servers, kept.c_str(), 1);
  return result;
}

const Dwfl_Callbacks symbol_callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = find_installed};

}  // namespace

std::string Symbol::readable() const {
  // The demangler would take a C name such as "f" for a type.
  return mangled.starts_with("_Z") ? boost::core::demangle(mangled.c_str()) : mangled;
}

Symbols::Symbols(const std::filesystem::path& file, std::uint64_t bias)
    : session_(dwfl_begin(&symbol_callbacks), dwfl_end) {
  if (std::error_code gone; !session_ || !std::filesystem::is_regular_file(file, gone)) return;
  module_ = dwfl_report_elf(session_.get(), file.c_str(), file.c_str(), -1, bias, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  if (module_ == nullptr) return;
  read_symbols();
  read_sections();
}

void Symbols::read_symbols() {
  for (int i = 1, count = dwfl_module_getsymtab(module_); i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    const char* const name =
        dwfl_module_getsym_info(module_, i, &symbol, &address, nullptr, nullptr, nullptr);
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (name != nullptr && symbol.st_size > 0 && symbol.st_shndx != SHN_UNDEF &&
        (type == STT_FUNC || type == STT_OBJECT || type == STT_GNU_IFUNC))
      all_.push_back({address, address + symbol.st_size, name, type != STT_OBJECT, type == STT_GNU_IFUNC});
  }
  std::ranges::stable_sort(all_, {},
                           [](const Symbol& one) { return std::tuple(one.begin, one.mangled.size()); });
}

void Symbols::read_sections() {
  GElf_Addr bias = 0;
  Elf* const file = dwfl_module_getelf(module_, &bias);
  std::size_t names = 0;
  if (file == nullptr || elf_getshdrstrndx(file, &names) != 0) return;
  GElf_Shdr header{};
  for (Elf_Scn* section = elf_nextscn(file, nullptr); gelf_getshdr(section, &header) != nullptr;
       section = elf_nextscn(file, section)) {
    if ((header.sh_flags & (SHF_ALLOC | SHF_TLS)) != SHF_ALLOC) continue;
    const char* const name = elf_strptr(file, names, header.sh_name);
    const Elf_Data* const data = elf_rawdata(section, nullptr);
    const bool has_bytes = data != nullptr && data->d_buf != nullptr;
    sections_.push_back(
        {bias + header.sh_addr, bias + header.sh_addr + header.sh_size, name != nullptr ? name : "",
         has_bytes ? std::string_view(static_cast<const char*>(data->d_buf), data->d_size) : ""});
  }
}

const Symbol* Symbols::at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(all_, address, {}, &Symbol::begin);
  if (after == all_.begin()) return nullptr;
  const Symbol& first = *std::ranges::lower_bound(all_, (after - 1)->begin, {}, &Symbol::begin);
  return address < first.end ? &first : nullptr;
}

const Symbols::Section* Symbols::section_of(std::uint64_t address) const {
  const auto found = std::ranges::find_if(
      sections_, [&](const Section& one) { return address >= one.begin && address < one.end; });
  return found != sections_.end() ? &*found : nullptr;
}

bool Symbols::has_section(std::string_view name) const {
  return std::ranges::count(sections_, name, &Section::name) > 0;
}

std::string Symbols::section_at(std::uint64_t address) const {
  return section_of(address) != nullptr ? section_of(address)->name : "";
}

std::string_view Symbols::bytes_at(std::uint64_t address) const {
  const Section* const section = section_of(address);
  return section != nullptr ? section->bytes.substr(std::min(address - section->begin, section->bytes.size()))
                            : "";
}

SourceMap& Symbols::sources() {
  if (!sources_) {
    Dwarf_Addr bias = 0;
    Dwarf* const information = module_ != nullptr ? dwfl_module_getdwarf(module_, &bias) : nullptr;
    sources_ = std::make_shared<SourceMap>(information, bias);
  }
  return *sources_;
}

std::string Symbols::source_at(std::uint64_t address) { return sources().line_at(address); }

std::vector<InlinedCall> Symbols::inlined_at(std::uint64_t address) { return sources().inlined_at(address); }

}  // namespace rib::build
