// With the trap flag set, the CPU raises SIGTRAP after each instruction, and the handler sees the registers
// before the next. That needs neither ptrace nor a second process.

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>
#include <span>

#include "runtime/trace/arch/x86_64_operands.hpp"
#include "runtime/trace/stepper.hpp"

namespace rib::trace {
namespace {

constexpr greg_t trap_flag = 0x100;
constexpr greg_t direction_flag = 0x400;

/// A segment lies between the fences of the meter's two readings of the timer.
enum class Place { outside, before_timer, before_fence, inside };

struct Stepping {
  Steps* steps = nullptr;
  ZydisDecoder decoder{};
  Place place = Place::outside;
  bool has_stepped = false;
  std::uint64_t expected = 0;     ///< the next instruction, unless the last one could branch
  std::uint64_t first_frame = 0;  ///< the stack pointer when the segment began
  std::size_t entries_at_timer = 0;
  std::uint64_t executed_at_timer = 0;
  struct sigaction earlier_action {};
  stack_t earlier_stack{};
  sigset_t earlier_mask{};
};
Stepping stepping;
/// The handler has a stack of its own, since the call may be on a small one.
alignas(64) std::array<char, 256 * 1024> handler_stack;

// The compiler may keep values just below the stack pointer, so these step over them.
void set_trap_flag() {
  asm volatile("lea -128(%%rsp), %%rsp\n\tpushfq\n\torq $0x100, (%%rsp)\n\tpopfq\n\tlea 128(%%rsp), %%rsp"
               :
               :
               : "cc", "memory");
}
void clear_trap_flag() {
  asm volatile("lea -128(%%rsp), %%rsp\n\tpushfq\n\tandq $~0x100, (%%rsp)\n\tpopfq\n\tlea 128(%%rsp), %%rsp"
               :
               :
               : "cc", "memory");
}

std::optional<Decoded> decode_at(std::uint64_t address) {
  Decoded decoded;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&stepping.decoder, reinterpret_cast<const void*>(address),
                                           ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded.instruction,
                                           decoded.operands.data())))
    return std::nullopt;
  return decoded;
}

void note_access(std::uint64_t address, std::uint64_t bytes, std::uint64_t stack_pointer) {
  constexpr std::uint64_t user_space_end = std::uint64_t{1} << 47;  // a prefetch may name any address
  constexpr std::uint64_t red_zone = 128 + 8;
  constexpr std::uint64_t deepest_stack = 64 << 20;
  Steps& steps = *stepping.steps;
  if (address >= user_space_end) return;
  // A call on a stack of its own, such as a fibre's, lies far from the harness's frames.
  const bool is_own_stack = steps.stack_top - stack_pointer > deepest_stack;
  const std::uint64_t top = is_own_stack ? stepping.first_frame + 1024 : steps.stack_top;
  const bool is_stack = address + red_zone >= stack_pointer && address < top;
  steps.entries.push_back({address, static_cast<std::uint32_t>(std::min(bytes, 2 * most_lines * line_bytes)),
                           is_stack ? Steps::Entry::Kind::stack : Steps::Entry::Kind::data});
}

/// A repeated move or store traps after every element, so one of many is carried out here instead.
bool do_repeated(const Decoded& decoded, greg_t* registers) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  const bool moves = (instruction.opcode & 0xfe) == 0xa4;
  const bool stores = (instruction.opcode & 0xfe) == 0xaa;
  if ((instruction.attributes & ZYDIS_ATTRIB_HAS_REP) == 0 || !(moves || stores) ||
      instruction.address_width != 64 || (registers[REG_EFL] & direction_flag) != 0)
    return false;
  const std::uint64_t element = instruction.operand_width / 8;
  const std::uint64_t bytes = static_cast<std::uint64_t>(registers[REG_RCX]) * element;
  const auto target = static_cast<std::uint64_t>(registers[REG_RDI]);
  const auto source = static_cast<std::uint64_t>(registers[REG_RSI]);
  for (std::uint64_t at = 0; at < bytes; at += element) {
    std::memmove(reinterpret_cast<void*>(target + at),
                 moves ? reinterpret_cast<const void*>(source + at) : &registers[REG_RAX], element);
  }
  const auto stack_pointer = static_cast<std::uint64_t>(registers[REG_RSP]);
  if (bytes > 0 && moves) note_access(source, bytes, stack_pointer);
  if (bytes > 0) note_access(target, bytes, stack_pointer);
  registers[REG_RCX] = 0;
  registers[REG_RDI] += static_cast<greg_t>(bytes);
  if (moves) registers[REG_RSI] += static_cast<greg_t>(bytes);
  registers[REG_RIP] += instruction.length;
  return true;
}

End end_by_system_call(greg_t number) {
  for (const greg_t starter : {SYS_clone, SYS_clone3, SYS_fork, SYS_vfork, SYS_execve, SYS_execveat}) {
    if (number == starter) return End::starts_thread;
  }
  return number == SYS_rt_sigaction || number == SYS_sigaltstack ? End::uses_signals : End::complete;
}

/// The kernel ends a process that has SIGTRAP blocked at a step. The C library blocks every signal before it
/// starts a thread, so the mask is changed here instead, without that one.
bool do_mask_change(const Decoded& decoded, ucontext_t& context) {
  greg_t* const registers = context.uc_mcontext.gregs;
  if (decoded.instruction.mnemonic != ZYDIS_MNEMONIC_SYSCALL || registers[REG_RAX] != SYS_rt_sigprocmask)
    return false;
  std::uint64_t mask = 0;
  std::memcpy(&mask, &context.uc_sigmask, sizeof mask);
  const std::uint64_t earlier = mask;
  if (registers[REG_RSI] != 0) {
    const std::uint64_t given = *reinterpret_cast<const std::uint64_t*>(registers[REG_RSI]);
    const auto how = static_cast<int>(registers[REG_RDI]);
    mask = how == SIG_BLOCK ? mask | given : how == SIG_UNBLOCK ? mask & ~given : given;
    mask &= ~(std::uint64_t{1} << (SIGTRAP - 1));
  }
  if (registers[REG_RDX] != 0) *reinterpret_cast<std::uint64_t*>(registers[REG_RDX]) = earlier;
  std::memcpy(&context.uc_sigmask, &mask, sizeof mask);
  registers[REG_RAX] = 0;
  registers[REG_RIP] += decoded.instruction.length;
  ++stepping.steps->system_calls;
  return true;
}

void note_instruction(std::uint64_t address, const Decoded& decoded) {
  Steps& steps = *stepping.steps;
  if (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_RDTSC && steps.executed > 0) {
    // The segment's last reading of the timer is the meter's, and so is the fence before it.
    stepping.entries_at_timer = steps.entries.size() - 1;
    stepping.executed_at_timer = steps.executed - 1;
  }
  steps.entries.push_back({address, decoded.instruction.length, Steps::Entry::Kind::instruction,
                           decoded.instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE});
  ++steps.executed;
  for (const ZydisDecodedOperand& operand :
       std::span(decoded.operands).first(decoded.instruction.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    const ZydisRegisterClass kind = ZydisRegisterGetClass(operand.reg.value);
    const std::uint64_t bytes = kind == ZYDIS_REGCLASS_ZMM                                 ? 64
                                : kind == ZYDIS_REGCLASS_YMM                               ? 32
                                : kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_X87 ? 16
                                                                                           : 0;
    steps.vector_bytes = std::max(steps.vector_bytes, bytes);
  }
}

/// A trap in a restartable sequence aborts it, so it would begin again for ever. The kernel has also
/// forgotten the sequence by then, and so it can go on from where it was.
void undo_abort(greg_t& next) {
  constexpr std::uint32_t signature = 0x53053053;  // stands before the code that handles an abort
  std::uint32_t before = 0;
  if (stepping.expected == 0 || static_cast<std::uint64_t>(next) == stepping.expected) return;
  std::memcpy(&before, reinterpret_cast<const void*>(next - 4), sizeof before);
  if (before == signature) next = static_cast<greg_t>(stepping.expected);
}

bool goes_straight_on(const ZydisDecodedInstruction& instruction) {
  return instruction.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE &&
         instruction.meta.category != ZYDIS_CATEGORY_SYSCALL &&
         (instruction.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE)) ==
             0;
}

/// Notes the next instruction. Returns whether it also carried that out, so that another is next.
bool take_step(ucontext_t& context) {
  Steps& steps = *stepping.steps;
  greg_t* const registers = context.uc_mcontext.gregs;
  undo_abort(registers[REG_RIP]);
  const auto address = static_cast<std::uint64_t>(registers[REG_RIP]);
  const auto stack_pointer = static_cast<std::uint64_t>(registers[REG_RSP]);
  const std::optional<Decoded> decoded = decode_at(address);
  stepping.expected = decoded && stepping.place == Place::inside && goes_straight_on(decoded->instruction)
                          ? address + decoded->instruction.length
                          : 0;
  if (!decoded) {  // newer than the decoder
    if (stepping.place == Place::inside) steps.entries.push_back({address, 1});
    return false;
  }
  const ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
  if (stepping.place != Place::inside) {
    if (stepping.place == Place::before_fence && mnemonic == ZYDIS_MNEMONIC_LFENCE)
      stepping.place = Place::inside;
    if (mnemonic == ZYDIS_MNEMONIC_RDTSC) stepping.place = Place::before_fence;
    stepping.first_frame = stack_pointer;
    return false;
  }
  note_instruction(address, *decoded);
  if (do_repeated(*decoded, registers) || do_mask_change(*decoded, context)) return true;
  const Accesses accesses = accesses_of(*decoded, context);
  for (const auto& access : std::span(accesses.list).first(accesses.count))
    note_access(access.address, access.bytes, stack_pointer);
  if (mnemonic != ZYDIS_MNEMONIC_SYSCALL) return false;
  ++steps.system_calls;
  steps.end = end_by_system_call(registers[REG_RAX]);
  // No trap follows a system call until the instruction after it has run as well.
  const std::uint64_t next = address + decoded->instruction.length;
  if (const std::optional<Decoded> following = decode_at(next)) note_instruction(next, *following);
  return false;
}

void on_trap(int /*signal*/, siginfo_t* /*information*/, void* saved) {
  const int callers_errno = errno;
  auto& context = *static_cast<ucontext_t*>(saved);
  Steps& steps = *stepping.steps;
  stepping.has_stepped = true;
  while (take_step(context)) {
  }
  if (steps.executed > most_instructions) steps.end = End::too_long;
  if (stepping.place == Place::inside && tick() > steps.deadline) steps.end = End::out_of_time;
  if (steps.end != End::complete) context.uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
  errno = callers_errno;
}

}  // namespace

Stepper::Stepper(Steps& steps) {
  stepping = {.steps = &steps};
  ZydisDecoderInit(&stepping.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  struct sigaction action {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  sigset_t trap;
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  pthread_sigmask(SIG_UNBLOCK, &trap, &stepping.earlier_mask);
  if (sigaltstack(&stack, &stepping.earlier_stack) != 0 ||
      sigaction(SIGTRAP, &action, &stepping.earlier_action) != 0)
    steps.end = End::forbidden;
}

Stepper::~Stepper() {
  clear_trap_flag();  // an exception may have left a segment
  sigaction(SIGTRAP, &stepping.earlier_action, nullptr);
  sigaltstack(&stepping.earlier_stack, nullptr);
  pthread_sigmask(SIG_SETMASK, &stepping.earlier_mask, nullptr);
}

void Stepper::read(Counts& /*counts*/) {
  Steps& steps = *stepping.steps;
  if (steps.end != End::complete) return;
  if (stepping.place == Place::outside) {
    stepping.place = Place::before_timer;
    stepping.expected = 0;
    stepping.entries_at_timer = steps.entries.size();
    stepping.executed_at_timer = steps.executed;
    set_trap_flag();
    return;
  }
  clear_trap_flag();
  stepping.place = Place::outside;
  steps.entries.resize(stepping.entries_at_timer);
  steps.executed = stepping.executed_at_timer;
  if (!stepping.has_stepped) steps.end = End::forbidden;
}

}  // namespace rib::trace
