// In the runtime, these definitions take the place of Zydis, which is loaded only for a trace. The tracer
// makes its decoder first, so its signal handler loads nothing.

#include <Zydis/Zydis.h>
#include <dlfcn.h>

#include "runtime/bridge/loading.hpp"

namespace {

template <class Function>
Function* in_zydis(const char* name) {
  return reinterpret_cast<Function*>(dlsym(rib::bridge::load_library(RIB_ZYDIS), name));
}

struct Zydis {
#define RIB_FROM_ZYDIS(name) \
  decltype(::name)* name = in_zydis<decltype(::name)>(#name)  // NOLINT: it is a name
  RIB_FROM_ZYDIS(ZydisDecoderInit);
  RIB_FROM_ZYDIS(ZydisDecoderDecodeFull);
  RIB_FROM_ZYDIS(ZydisRegisterGetClass);
  RIB_FROM_ZYDIS(ZydisRegisterGetId);
  RIB_FROM_ZYDIS(ZydisRegisterGetLargestEnclosing);
};

const Zydis& zydis() {
  static const Zydis functions;
  return functions;
}

}  // namespace

ZyanStatus ZydisDecoderInit(ZydisDecoder* decoder, ZydisMachineMode machine_mode,
                            ZydisStackWidth stack_width) {
  return zydis().ZydisDecoderInit(decoder, machine_mode, stack_width);
}

ZyanStatus ZydisDecoderDecodeFull(const ZydisDecoder* decoder, const void* buffer, ZyanUSize length,
                                  ZydisDecodedInstruction* instruction,
                                  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]) {
  return zydis().ZydisDecoderDecodeFull(decoder, buffer, length, instruction, operands);
}

ZydisRegisterClass ZydisRegisterGetClass(ZydisRegister reg) { return zydis().ZydisRegisterGetClass(reg); }

ZyanI8 ZydisRegisterGetId(ZydisRegister reg) { return zydis().ZydisRegisterGetId(reg); }

ZydisRegister ZydisRegisterGetLargestEnclosing(ZydisMachineMode mode, ZydisRegister reg) {
  return zydis().ZydisRegisterGetLargestEnclosing(mode, reg);
}
