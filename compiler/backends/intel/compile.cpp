#include "compiler/backends/intel/compile.h"

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/intel/encoder.h"
#include "compiler/backends/intel/legalize.h"
#include "compiler/backends/intel/selector.h"
#include "compiler/backends/machine/allocate.h"
#include "compiler/backends/machine/liveness.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/rewrite.h"
#include "compiler/kernel.h"
#include "hw/intel/encoding.h"

namespace tachylite::intel::backend {
namespace {

using ir::Op;
using Kind = machine::Instruction::Kind;

constexpr uint32_t kNarrow = 8;
constexpr uint32_t kWide = 16;
/// A workgroup that has barriers runs on one subslice.
constexpr uint32_t kThreadsPerSubslice = 56;
constexpr unsigned kMaxScalarRegisters = 16;
/// Beyond the live scalars: room for constants, and for the gaps that qwords leave.
constexpr unsigned kSpareScalars = 12;

/// Whether the kernel would notice that a subgroup ran as two threads. Quads stay together in any case.
bool needs_whole_subgroups(const ir::Shader& kernel) {
  bool needs = false;
  ir::for_each_instruction(kernel, [&](const ir::Instruction& instruction) {
    const Op op = instruction.op();
    if (op == Op::barrier) {
      needs |= instruction.attributes.get<ir::Scope>(ir::Attribute::scope) == ir::Scope::subgroup ||
               kernel.info.invocation_count > kThreadsPerSubslice * kNarrow;
    } else if (op != Op::quad_swizzle && op != Op::any_in_batch && op != Op::call_unit) {
      needs |= instruction.has(ir::Property::CrossLane);
    }
  });
  return needs;
}

/// After the payload come as many registers of scalars as the kernel can use, and the rest hold vectors.
void divide_registers(MachineCode& code, uint32_t live_scalars) {
  machine::Function& function = code.function;
  const unsigned scalar_registers =
      std::min(divide_rounding_up((live_scalars + kSpareScalars) * 4, kRegisterBytes), kMaxScalarRegisters);
  const unsigned dwords = scalar_registers * kRegisterBytes / 4;
  code.first_scalar_register = kPushedRegister + divide_rounding_up(code.preamble.pushed_bytes, kRegisterBytes);
  function.classes[scalar].places = machine::places_between(0, dwords - 1, 1, 1);
  function.classes[wide_scalar].places = machine::places_between(0, dwords - 1, 2, 2);
  function.files[scalars].spare = dwords - 1;

  // Values of one size never overlap in part, which an instruction that runs as two halves could not survive.
  const unsigned per_dword = code.lanes * 4 / kRegisterBytes;
  for (unsigned size = 1; size <= scalar; ++size) {
    const unsigned step = size <= 2 * per_dword && size != 3 ? size : per_dword;
    function.classes[size - 1].places = machine::places_between(
        align_up(code.first_scalar_register + scalar_registers, step), kWordsRegister, size, step);
  }
  function.files[vectors].spare = kSpareRegister;

  std::vector<uint16_t>& words = function.classes[flag].places;
  words = machine::places_between(0, kSpareFlag + 1 + kFlagWords, 1, 1);
  std::erase(words, kSpareFlag);
  function.files[flags].spare = kSpareFlag;
}

struct Attempt {
  MachineCode code;
  machine::BlockId first_edge_block = 0;
  uint32_t live_registers = 0;
};

Attempt select_and_allocate(const ir::Shader& kernel, const compiler::CompilerOptions& options, uint32_t lanes) {
  Attempt attempt{.code = {.lanes = lanes}};
  machine::Function& function = attempt.code.function;
  Selector(kernel, options, attempt.code).run();
  machine::remove_dead_code(function);
  uint32_t live_scalars = 0;
  const machine::Liveness liveness(function, machine::Flow::thread);
  for (const machine::BlockId block : function.order) {
    live_scalars = std::max(live_scalars, liveness[block].pressure[scalars]);
    attempt.live_registers = std::max(attempt.live_registers, liveness[block].pressure[vectors]);
  }
  divide_registers(attempt.code, live_scalars);
  attempt.first_edge_block = static_cast<machine::BlockId>(function.blocks.size());
  machine::allocate_registers(function, machine::Flow::thread, options.debug.validate);
  return attempt;
}

uint64_t count_of(const machine::Function& function, Kind kind, std::optional<Bank> bank = {}) {
  uint64_t count = 0;
  for (const machine::BlockId block : function.order) {
    count += std::ranges::count_if(function.blocks[block].instructions, [&](const machine::Instruction& instruction) {
      if (instruction.kind != kind) return false;
      const machine::Reg reg = instruction.operands()[0].reg;
      return !function[reg].constant && (!bank || function.class_of(reg).file == *bank);
    });
  }
  return count;
}

std::vector<compiler::Report::Statistic> measure(const Attempt& attempt, std::span<const Instruction> instructions,
                                                 const Binary& binary) {
  const auto count = [&](auto holds) { return static_cast<uint64_t>(std::ranges::count_if(instructions, holds)); };
  const machine::Function& function = attempt.code.function;
  return {
      {"SIMD width", "The channels of each thread", binary.lanes},
      {"Instructions", "EU instructions", instructions.size()},
      {"Compacted instructions", "Those of 8 bytes", count([](const Instruction& each) { return each.compacted; })},
      {"Messages", "Sends of every kind",
       count([](const Instruction& each) { return info(each.opcode).pipe == Pipe::send; })},
      {"Code bytes", "The size of the machine code", binary.code.size()},
      {"Live registers", "The most general registers that vectors need at once", attempt.live_registers},
      {"Pushed bytes", "The constants that each thread starts with", binary.preamble.pushed_bytes},
      {"Surfaces", "Entries of the binding table", binary.preamble.surfaces.size()},
      {"Spills", "Values stored for want of registers", count_of(function, Kind::spill)},
      {"Reloads", "Values loaded again", count_of(function, Kind::reload)},
      {"Thread scratch bytes", "Local arrays and spills, for each thread", binary.scratch_bytes},
  };
}

}  // namespace

compiler::CompilerOptions target_options() {
  compiler::CompilerOptions options;
  options.subgroup_size = kWide;
  options.has_image_size = options.clamp_image_array_sizes = options.native_math = true;
  options.lower_doubles = {true, true, true, true, true, true};
  options.lower_int64 = {.multiply_high = true, .divide = true, .bit_scan = true};
  options.shader_calls.address_format = compiler::AddressFormat::global64;
  return options;
}

Binary compile(const ir::Shader& given, const compiler::CompilerOptions& given_options) {
  const compiler::CompilerOptions options = compiler::options_for(given.info, given_options);
  if (options.subgroup_size != kNarrow && options.subgroup_size != kWide) {
    fail("the Gen9 back end has subgroups of 8 or 16, not {}", options.subgroup_size);
  }
  const std::unique_ptr<ir::Shader> kernel = ir::clone(given);
  legalize(*kernel, target_options());
  join_accesses(*kernel);

  const ir::ShaderInfo& info = kernel->info;
  const bool may_narrow = options.subgroup_size == kWide && !needs_whole_subgroups(*kernel);
  const bool is_small = info.invocation_count != 0 && info.invocation_count <= kNarrow;
  Attempt attempt = select_and_allocate(*kernel, options, may_narrow && is_small ? kNarrow : options.subgroup_size);
  if (may_narrow && !is_small && count_of(attempt.code.function, Kind::spill, vectors) != 0) {
    attempt = select_and_allocate(*kernel, options, kNarrow);
  }

  const MachineCode& code = attempt.code;
  const std::vector<Instruction> instructions = assemble(code, attempt.first_edge_block);
  validate(instructions);
  Binary binary{.code = encode(instructions),
                .data = kernel->constant_data,
                .preamble = code.preamble,
                .lanes = code.lanes,
                .subgroup_size = options.subgroup_size,
                .shared_bytes = info.shared_bytes,
                .scratch_bytes = code.private_bytes + code.function.spill_bytes,
                .has_barrier = code.has_barrier};
  binary.statistics = measure(attempt, instructions, binary);
  return binary;
}

compiler::Report report(const Binary& binary) {
  return {.listings = {{"Assembly", "Gen9 EU machine code", disassemble(binary.code)}},
          .statistics = binary.statistics};
}

}  // namespace tachylite::intel::backend
