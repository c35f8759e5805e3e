#include "build/elf.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace rib::build {
namespace {

namespace fs = std::filesystem;

/// A file as the loader sees it. One that it would not take has no segments.
class Segments {
 public:
  explicit Segments(const fs::path& path) {
    if (access(path.c_str(), R_OK) != 0 || !fs::is_regular_file(path)) return;
    file_ = FileDescriptor::open(path, O_RDONLY);
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
    for (GElf_Phdr segment{}; gelf_getphdr(elf_.get(), static_cast<int>(all.size()), &segment) != nullptr;)
      all.push_back(segment);
  }

  /// Null if there is none.
  [[nodiscard]] const GElf_Phdr* find(GElf_Word type) const {
    const auto found = std::ranges::find(all, type, &GElf_Phdr::p_type);
    return found != all.end() ? &*found : nullptr;
  }
  [[nodiscard]] std::string_view bytes_of(const GElf_Phdr& segment) const {
    std::size_t size = 0;
    const char* const bytes = elf_rawfile(elf_.get(), &size);
    return std::string_view(bytes, size)
        .substr(std::min<std::size_t>(segment.p_offset, size), segment.p_filesz);
  }
  /// A static program that is position-independent has dynamic entries too, and says so in one of them.
  [[nodiscard]] bool is_marked_as_program() const {
    const GElf_Phdr& dynamic = *find(PT_DYNAMIC);
    Elf_Data* const entries = elf_getdata_rawchunk(elf_.get(), static_cast<std::int64_t>(dynamic.p_offset),
                                                   dynamic.p_filesz, ELF_T_DYN);
    GElf_Dyn entry{};
    for (int i = 0; gelf_getdyn(entries, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == DT_FLAGS_1) return (entry.d_un.d_val & DF_1_PIE) != 0;
    }
    return false;
  }

  /// Its word size and instruction set; empty if it has no header.
  [[nodiscard]] std::optional<std::pair<int, int>> target() const {
    GElf_Ehdr header{};
    if (gelf_getehdr(elf_.get(), &header) == nullptr) return std::nullopt;
    return std::pair(header.e_ident[EI_CLASS], header.e_machine);
  }

  /// Empty if there is none.
  [[nodiscard]] std::string_view section(std::string_view name) const {
    std::size_t names = 0;
    elf_getshdrstrndx(elf_.get(), &names);
    GElf_Shdr header{};
    for (Elf_Scn* one = elf_nextscn(elf_.get(), nullptr); one != nullptr;
         one = elf_nextscn(elf_.get(), one)) {
      gelf_getshdr(one, &header);
      const char* const own = elf_strptr(elf_.get(), names, header.sh_name);
      if (own != nullptr && own == name)
        return bytes_of({.p_offset = header.sh_offset, .p_filesz = header.sh_size});
    }
    return {};
  }

  std::vector<GElf_Phdr> all;

 private:
  FileDescriptor file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
};

}  // namespace

FileKind kind_of(const fs::path& file) {
  const Segments segments(file);
  if (segments.all.empty()) return FileKind::other;
  if (segments.find(PT_INTERP) != nullptr) return FileKind::program;
  return segments.find(PT_DYNAMIC) == nullptr || segments.is_marked_as_program() ? FileKind::static_program
                                                                                 : FileKind::shared_object;
}

bool is_foreign(const fs::path& file) {
  const auto target = Segments(file).target();
  return target && target != Segments("/proc/self/exe").target();
}

std::uint64_t hash_code(const fs::path& file) {
  const Segments segments(file);
  Hash hash;
  for (const GElf_Phdr& segment : segments.all) {
    if (segment.p_type != PT_LOAD) continue;
    std::string bytes(segments.bytes_of(segment));
    // These are loaded, but the header says where the debugging information ends, and a note holds its hash.
    const auto blank = [&](std::uint64_t offset, std::uint64_t length) {
      if (const std::uint64_t at = offset - segment.p_offset; at < bytes.size())
        std::fill_n(&bytes[at], std::min(length, bytes.size() - at), '\0');
    };
    blank(0, sizeof(GElf_Ehdr));
    for (const GElf_Phdr& note : segments.all) {
      if (note.p_type == PT_NOTE) blank(note.p_offset, note.p_filesz);
    }
    hash.add(bytes);
  }
  return hash.value();
}

std::string compilers_of(const fs::path& file) {
  std::vector<std::string> names = split(Segments(file).section(".comment"), '\0');
  std::erase(names, "");
  return one_line(join(names, ", "));
}

std::string loader_of(const fs::path& file) {
  const Segments segments(kind_of(file) == FileKind::program ? file : "/proc/self/exe");
  const std::string_view name = segments.bytes_of(*segments.find(PT_INTERP));
  return std::string(name.substr(0, name.find('\0')));
}

std::vector<fs::path> libraries_of(const fs::path& file, const std::vector<std::string>& environment,
                                   const fs::path& folder) {
  std::vector<std::string> command = {"env"};
  command.insert(command.end(), environment.begin(), environment.end());
  command.insert(command.end(), {loader_of(file), "--list", fs::absolute(file)});
  const ProcessResult result = run_process(command, {}, folder);
  if (result.status != 0) throw InputError(one_line(trim(result.err)));
  std::vector<fs::path> libraries;
  // A line is "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)". The kernel's own library has no path.
  for (const std::string& whole : split(result.out, '\n')) {
    constexpr std::string_view arrow = " => ";
    std::string_view line = trim(std::string_view(whole).substr(0, whole.rfind(" (0x")));
    const std::size_t at = line.find(arrow);
    if (at != std::string_view::npos) line.remove_prefix(at + arrow.size());
    if (const fs::path path = fs::absolute(folder / line); fs::is_regular_file(path))
      libraries.push_back(path);
  }
  return libraries;
}

}  // namespace rib::build
