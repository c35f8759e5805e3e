// The instructions between a hooked function and the agent. They keep every register, since a compiler may
// know that a function leaves some alone, and the function finds the stack exactly as its caller left it.
//
// A timed call returns through a thunk that stands for its return address for good. The thunk's unwinding
// rule reads that address from the table, so exceptions and backtraces pass, and nothing has to be undone
// after a longjmp or a switch of stacks.

#include "watch/agent/agent.hpp"

asm(R"(
  .macro pop_saved
    .irp name, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx
      pop %\name
    .endr
  .endm
  # The return address has been popped, and the end of the Frame lies in the red zone.
  .macro timed_call
    lfence
    rdtsc
    mov %eax, (%rcx)
    mov %edx, 4(%rcx)
    mov -24(%rsp), %rax
    mov -32(%rsp), %rdx
    mov -40(%rsp), %rcx
    lfence
    call *-16(%rsp)
  .endm
  .macro function name
    .globl \name
    .hidden \name
    .type \name, @function
    \name:
  .endm

  .pushsection .text
  function rib_watch_enter
    .cfi_startproc
    .cfi_undefined %rip
    push %rax
    push %rdx
    push %rcx
    push $0
    push $0
    .irp name, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
      push %\name
    .endr
    mov %rsp, %rdi
    mov %rsp, %rbx
    and $-16, %rsp
    call rib_watch_on_entry
    mov %rbx, %rsp
    pop_saved
    pop %rcx
    cmpq $0, (%rsp)
    je 1f
    lea 48(%rsp), %rsp
    jmp *-48(%rsp)
  1:
    pop %rcx
    pop %rcx
    pop %rdx
    pop %rax
    lea 8(%rsp), %rsp
    jmp *-8(%rsp)

  rib_watch_leave:
    .irp name, rcx, rsi, rdi, r8, r9, r10, r11, rbx
      push %\name
    .endr
    shl $32, %rdx
    lea (%rdx, %rax), %rdi
    lea 64(%rsp), %rsi
    mov %rsp, %rbx
    and $-16, %rsp
    call rib_watch_on_return
    mov %rbx, %rsp
    .irp name, rbx, r11, r10, r9, r8, rdi, rsi, rcx
      pop %\name
    .endr
    mov 8(%rsp), %rdx
    mov 16(%rsp), %rax
    ret $16
    .cfi_endproc

  .balign 64
  function rib_watch_thunks
    .cfi_startproc
    # An unwinder tells frames apart by their addresses, so this one claims 8 bytes that it does not have.
    .cfi_def_cfa %rsp, 8
    .cfi_val_offset %rsp, -8
    # The return address is at the distance that the last 8 bytes of this thunk give.
    .cfi_escape 0x10, 16, 10, 0x80, 0, 0x09, 0xc0, 0x1a, 0x23, 56, 0x12, 0x06, 0x22
    .set thunk, 0
    .rept 2048
  1:
      timed_call
      push %rax
      push %rax
      push %rdx
      lfence
      rdtsc
      call rib_watch_leave
      ret
      .org 1b + 56, 0xcc
      .quad rib_watch_returns + 8 * thunk - .
      .set thunk, thunk + 1
    .endr
    .cfi_endproc

  .balign 64
  function rib_watch_repeat
    .cfi_startproc
    .cfi_personality 0x1b, rib_watch_on_exception
    .cfi_undefined %rip
    .irp name, rbx, rbp, r12, r13, r14, r15
      push %\name
    .endr
    mov rib_watch_ticks(%rip), %rcx
    mov %rsp, 16(%rcx)
    mov $0xe7, %eax
    xor %edx, %edx
    xrstor (%rsi)
    mov %rdi, %rsp
    pop_saved
    lea 56(%rsp), %rsp
    .balign 64
    timed_call
    lfence
    rdtsc
    mov rib_watch_ticks(%rip), %rcx
    mov %eax, 8(%rcx)
    mov %edx, 12(%rcx)
    mov 16(%rcx), %rsp
    .irp name, r15, r14, r13, r12, rbp, rbx
      pop %\name
    .endr
    ret
    .cfi_endproc

  function rib_watch_return_from_signal
    mov $15, %eax
    syscall

  function rib_watch_run_on
    mov %rdi, %rsp
    call *%rsi
  .popsection
)");
