#include "watch/prologue.hpp"

namespace rib::watch {

std::string why_unsupported() {
  return "rib watch needs x86-64, and a build with Zydis 4. On AArch64 it lacks the code that moves a "
         "function's first instructions, times its return and repeats it; rib profile and rib bench work "
         "there";
}

std::string move_prologue(const Code& /*function*/, std::span<const Code> /*other_parts*/,
                          Prologue& /*moved*/) {
  return why_unsupported();
}
void make_filter(Filter& /*filter*/) {}
std::string name_of_call(std::int64_t number) { return std::to_string(number); }

}  // namespace rib::watch
