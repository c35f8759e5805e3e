#include <seccomp.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "base/files.hpp"
#include "watch/prologue.hpp"

namespace rib::watch {

void make_filter(Filter& filter) {
  const std::unique_ptr<void, void (*)(void*)> rules(seccomp_init(SCMP_ACT_TRAP), seccomp_release);
  const auto check = [](int result) {
    if (result != 0)
      throw std::system_error(-result, std::generic_category(), "cannot make a seccomp filter");
  };
  const scmp_arg_cmp has_key{5, SCMP_CMP_EQ, filter.key, 0};
  for (const int call : {SCMP_SYS(mprotect), SCMP_SYS(exit_group)})
    check(seccomp_rule_add_array(rules.get(), SCMP_ACT_ALLOW, call, 1, &has_key));
  check(seccomp_rule_add_array(rules.get(), SCMP_ACT_ALLOW, SCMP_SYS(rt_sigreturn), 0, nullptr));
  const auto file = FileDescriptor::in_memory("filter");
  check(seccomp_export_bpf(rules.get(), file.get()));
  const std::string program = file.contents();
  check(program.size() <= sizeof filter.instructions ? 0 : -E2BIG);
  std::memcpy(filter.instructions.data(), program.data(), program.size());
  filter.length = static_cast<std::uint16_t>(program.size() / sizeof filter.instructions[0]);
}

std::string name_of_call(std::int64_t number) {
  const std::unique_ptr<char, void (*)(void*)> name(
      seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, static_cast<int>(number)), std::free);
  return name ? name.get() : std::to_string(number);
}

}  // namespace rib::watch
