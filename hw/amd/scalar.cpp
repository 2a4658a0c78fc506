// The scalar ALU and program control.
#include <fmt/core.h>

#include <atomic>

#include "hw/amd/decoded.h"
#include "hw/amd/meanings.h"

namespace tachylite::amd {
namespace {

template <Type kType>
TL_LANE uint64_t read(const Context& context, Source source) {
  return kType == Type::No ? 0 : bytes_of(kType) == 8 ? context.pair(source) : *context.at(source);
}

template <Type kType>
TL_LANE void write(const Context& context, unsigned place, uint64_t value) {
  if (bytes_of(kType) == 8) context.set_pair(place, value);
  if (bytes_of(kType) == 4) context.s[place] = static_cast<uint32_t>(value);
}

template <Opcode kOpcode>
const Op* run_arithmetic(Context& context, const Op* op) {
  constexpr OpcodeInfo kRow = meanings::Of<kOpcode>::kRow;
  const uint64_t a = read<kRow.sources[0]>(context, op->sources[0]);
  const uint64_t b = read<kRow.sources[1]>(context, op->sources[1]);
  const uint64_t c = read<kRow.sources[2]>(context, op->sources[2]);
  bool flag = context.s[kScc.code] != 0;
  const uint64_t result = meanings::evaluate<kOpcode>(a, b, c, flag, 0);
  write<kRow.result>(context, op->destination, kRow.kind == Kind::saves_exec ? c : result);
  if (kRow.kind == Kind::saves_exec || kRow.kind == Kind::writes_exec) write<kRow.result>(context, kExec.code, result);
  context.s[kScc.code] = flag;
  return op + 1;
}

TL_LANE bool is_taken(const Context& context, Opcode opcode) {
  switch (opcode) {
    case Opcode::s_cbranch_scc0: return context.s[kScc.code] == 0;
    case Opcode::s_cbranch_scc1: return context.s[kScc.code] != 0;
    case Opcode::s_cbranch_vccz: return context.mask(kVcc.code) == 0;
    case Opcode::s_cbranch_vccnz: return context.mask(kVcc.code) != 0;
    case Opcode::s_cbranch_execz: return context.exec() == 0;
    case Opcode::s_cbranch_execnz: return context.exec() != 0;
    default: return true;
  }
}

template <Opcode kOpcode>
const Op* run_branch(Context& context, const Op* op) {
  return op + (is_taken(context, kOpcode) ? op->destination : 1);
}

const Op* jump(const Context& context, uint64_t pc) {
  if (const Op* target = context.code.op_at(pc)) return target;
  throw Fault{fmt::format("a jump to address {:#x}, where no instruction starts", pc)};
}

uint64_t relative_target(const Context& context, const Op* op) {
  return context.code.pc_of(op + 1) + 4 * int64_t{op->detail->instruction.immediate};
}

uint32_t read_hardware_register(const Context& context, unsigned id) {
  switch (static_cast<HardwareRegister>(id)) {
    case HardwareRegister::mode: return context.wave->mode;
    case HardwareRegister::memory_bases: return kSharedAperture >> 32 | kPrivateAperture >> 48;
    case HardwareRegister::flat_scratch_low: return static_cast<uint32_t>(context.wave->flat_scratch);
    case HardwareRegister::flat_scratch_high: return static_cast<uint32_t>(context.wave->flat_scratch >> 32);
    case HardwareRegister::shader_cycles: return context.clock & 0xfffff;
  }
  throw Fault{fmt::format("hardware register {} is not simulated", id)};
}

const Op* run_hardware_register(Context& context, const Op* op) {
  const auto bits = static_cast<uint32_t>(op->detail->instruction.immediate);
  const unsigned id = bits & 63, first = bits >> 6 & 31;
  const auto mask = static_cast<uint32_t>(low_bits((bits >> 11) + 1) << first);
  const uint32_t old = read_hardware_register(context, id);
  const uint64_t value = (old & ~mask) | (*context.at(op->sources[0]) << first & mask);
  Wave& wave = *context.wave;
  if (op->detail->instruction.opcode == Opcode::s_getreg_b32) {
    context.s[op->destination] = (old & mask) >> first;
  } else if (id == static_cast<unsigned>(HardwareRegister::mode)) {
    wave.mode = static_cast<uint32_t>(value);
  } else if (id == static_cast<unsigned>(HardwareRegister::flat_scratch_low)) {
    wave.flat_scratch = wave.flat_scratch >> 32 << 32 | value;
  } else if (id == static_cast<unsigned>(HardwareRegister::flat_scratch_high)) {
    wave.flat_scratch = static_cast<uint32_t>(wave.flat_scratch) | value << 32;
  }
  return context.leave(op + 1);
}

void move_relative(const Context& context, const Op* op) {
  const Instruction& instruction = op->detail->instruction;
  const bool moves_source = instruction.opcode == Opcode::s_movrels_b32 || instruction.opcode == Opcode::s_movrels_b64;
  const unsigned count = registers_of(op->detail->row->result, context.size);
  const uint64_t place =
      uint64_t{(moves_source ? instruction.sources[0] : instruction.destination).code} + context.s[kM0.code];
  if (place + count > kSgprCount) throw Fault{"M0 leads past the last SGPR"};
  const uint64_t value =
      context.pair(moves_source ? Source{static_cast<uint32_t>(place), Space::scalars} : op->sources[0]);
  (count == 2 ? write<Type::U64> : write<Type::U32>)(context, moves_source ? op->destination : place, value);
}

const Op* run_wait(Context& context, const Op* op) {
  wait(context, WaitCounts::of(op->detail->instruction.immediate));
  return op + 1;
}

const Op* run_control(Context& context, const Op* op) {
  const Instruction& instruction = op->detail->instruction;
  const auto immediate = static_cast<uint32_t>(instruction.immediate);
  Wave& wave = *context.wave;
  switch (instruction.opcode) {
    case Opcode::s_getpc_b64: context.set_pair(op->destination, context.code.pc_of(op + 1)); return op + 1;
    case Opcode::s_setpc_b64:
    case Opcode::s_swappc_b64:
    case Opcode::s_call_b64: {
      const bool is_relative = instruction.opcode == Opcode::s_call_b64;
      const Op* target = jump(context, is_relative ? relative_target(context, op) : context.pair(op->sources[0]));
      context.set_pair(op->destination, context.code.pc_of(op + 1));
      return target;
    }
    case Opcode::s_movrels_b32:
    case Opcode::s_movrels_b64:
    case Opcode::s_movreld_b32:
    case Opcode::s_movreld_b64: move_relative(context, op); return op + 1;
    case Opcode::s_getreg_b32:
    case Opcode::s_setreg_b32:
    case Opcode::s_setreg_imm32_b32: return run_hardware_register(context, op);
    // Waiting for stores is what orders them before later loads.
    case Opcode::s_waitcnt_vscnt: std::atomic_thread_fence(std::memory_order_seq_cst); return op + 1;
    case Opcode::s_waitcnt_vmcnt: wait(context, {.vm = (*context.at(op->sources[0]) + immediate) & 63}); return op + 1;
    case Opcode::s_waitcnt_lgkmcnt:
      wait(context, {.lgkm = (*context.at(op->sources[0]) + immediate) & 63});
      return op + 1;
    case Opcode::s_endpgm: wave.status = Wave::Status::ended; return context.leave(op);
    case Opcode::s_barrier: wave.status = Wave::Status::at_barrier; break;
    case Opcode::s_sleep: context.yields = true; break;
    case Opcode::s_trap: context.trap = immediate & 255; break;
    case Opcode::s_round_mode: wave.mode = (wave.mode & ~15u) | (immediate & 15); break;
    case Opcode::s_denorm_mode: wave.mode = (wave.mode & ~0xf0u) | (immediate & 15) << 4; break;
    default: throw Fault{"the wave ran past the end of its kernel"};
  }
  return context.leave(op + 1);
}

template <Opcode kOpcode>
constexpr Handler handler_of() {
  constexpr OpcodeInfo kRow = meanings::Of<kOpcode>::kRow;
  if constexpr (!kRow.is_scalar_alu() || kRow.kind == Kind::hint) {
    return nullptr;
  } else if constexpr (kRow.kind == Kind::special) {
    return kOpcode == Opcode::s_waitcnt ? run_wait : run_control;
  } else if constexpr (kRow.kind == Kind::branch) {
    return run_branch<kOpcode>;
  } else {
    return run_arithmetic<kOpcode>;
  }
}

/// The scalar rows are the table's first.
constexpr Handler kHandlers[] = {
#define TL_ROW(name, ...) handler_of<Opcode::name>(),
#include "hw/amd/scalar_instructions.inc"
#undef TL_ROW
};

}  // namespace

Handler scalar_handler(Opcode opcode) { return kHandlers[static_cast<size_t>(opcode)]; }

const Op* run_stray_branch(Context& context, const Op* op) {
  return is_taken(context, op->detail->instruction.opcode) ? jump(context, relative_target(context, op)) : op + 1;
}

}  // namespace tachylite::amd
