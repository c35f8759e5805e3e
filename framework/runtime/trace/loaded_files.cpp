#include "runtime/trace/loaded_files.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>
#include <limits>

namespace rib::trace {

std::vector<LoadedFile> loaded_files() {
  const auto add = [](dl_phdr_info* loaded, std::size_t /*size*/, void* list) {
    auto& files = *static_cast<std::vector<LoadedFile>*>(list);
    std::error_code not_a_file;
    const std::string path =
        std::filesystem::canonical(files.empty() ? "/proc/self/exe" : loaded->dlpi_name, not_a_file);
    const bool is_indirect = files.empty() || std::string_view(loaded->dlpi_name).starts_with("/proc/");
    LoadedFile file{is_indirect && !not_a_file ? path : loaded->dlpi_name, loaded->dlpi_addr,
                    std::numeric_limits<std::uint64_t>::max(), 0};
    for (const auto& segment : std::span(loaded->dlpi_phdr, loaded->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      file.begin = std::min(file.begin, file.bias + segment.p_vaddr);
      file.end = std::max(file.end, file.bias + segment.p_vaddr + segment.p_memsz);
    }
    files.push_back(std::move(file));
    return 0;
  };
  std::vector<LoadedFile> all;
  dl_iterate_phdr(add, &all);
  return all;
}

const LoadedFile* file_with(std::span<const LoadedFile> files, std::uint64_t address) {
  const auto found = std::ranges::find_if(
      files, [&](const LoadedFile& file) { return file.begin <= address && address < file.end; });
  return found != files.end() ? &*found : nullptr;
}

// The library expects an address to return to, and so looks up the byte before.
std::uint64_t function_at(std::uint64_t address) {
  return reinterpret_cast<std::uint64_t>(_Unwind_FindEnclosingFunction(reinterpret_cast<void*>(address + 1)));
}

}  // namespace rib::trace
