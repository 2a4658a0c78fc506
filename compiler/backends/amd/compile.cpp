#include "compiler/backends/amd/compile.h"

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/amd/legalize.h"
#include "compiler/backends/amd/listing.h"
#include "compiler/backends/amd/phases.h"
#include "compiler/backends/amd/schedule.h"
#include "compiler/backends/amd/selector.h"
#include "compiler/backends/machine/allocate.h"
#include "compiler/ir/clone.h"
#include "compiler/kernel.h"
#include "compiler/passes/pass_manager.h"
#include "hw/amd/simulator.h"

namespace tachylite::amd::backend {
namespace {

// A workgroup runs on one workgroup processor.
constexpr uint32_t kSimds = 4;
constexpr uint32_t kProcessorLdsBytes = 128 << 10;
constexpr uint32_t kWavesPerSimd = 16;
/// Of one SIMD, and the unit in which waves get them, both in VGPRs times lanes.
constexpr uint32_t kRegisterFileWords = 1024 * 32;
constexpr uint32_t kRegisterGranuleWords = 16 * 32;

constexpr uint64_t kMaxScratchBytes = uint64_t{1} << 30;
/// Enough for any one instruction's operands, wherever they lie.
constexpr uint32_t kFewestVgprs = 24;

void legalize(ir::Shader& kernel, const compiler::CompilerOptions& options) {
  passes::PassManager passes(kernel, options);
  // Fixed function is made after the shader's own doubles were lowered.
  bool changed = passes.run("lower_doubles");
  if (changed) {
    passes.run("lower_frexp");
    passes.run("lower_transcendentals");
  }
  changed |= passes.run("legalize_arithmetic", legalize_arithmetic);
  changed |= passes.run("lower_int64");
  changed |= passes.run("legalize_memory", [&](ir::Shader& shader) { return legalize_memory(shader, options); });
  if (!changed) return;
  passes.run("opt_value_numbering");
  passes.run("opt_dead_code");
}

/// The most that lets all of a workgroup's waves be resident.
uint32_t vgpr_limit(uint32_t wave_count, uint32_t lanes) {
  const uint32_t words = kRegisterFileWords / divide_rounding_up(std::max(wave_count, 1u), kSimds);
  return std::min(words / kRegisterGranuleWords * kRegisterGranuleWords / lanes, kVgprCount);
}

uint32_t occupancy(const Binary& binary) {
  const uint32_t words = align_up(std::max(binary.vgpr_count, 1u) * binary.lanes, kRegisterGranuleWords);
  const uint32_t waves = std::max(binary.wave_count, 1u);
  uint32_t workgroups = std::min(kWavesPerSimd, kRegisterFileWords / words) * kSimds / waves;
  if (binary.lds_bytes != 0) workgroups = std::min(workgroups, kProcessorLdsBytes / align_up(binary.lds_bytes, 1024));
  return divide_rounding_up(workgroups * waves, kSimds);
}

// Spilled SGPRs and the wave file take VGPRs, so the lanes' values come second and get the rest.
void allocate(MachineCode& code, uint32_t limit, bool validates) {
  machine::Function& function = code.function;
  machine::allocate_registers(function, machine::Flow::thread, validates);
  const bool uses_wave_file = std::ranges::any_of(function.registers, [&](const machine::VirtualRegister& reg) {
    return function.classes[reg.register_class].file == wave_file;
  });
  const uint32_t reserved = 1 + spill_vgpr_count(code) + (uses_wave_file ? kWaveVgprCount : 0);
  if (reserved + kFewestVgprs > limit)
    fail("the shader keeps {} bytes of uniform values at once, which is too many", function.spill_bytes);
  function.files[lane_file].spare = limit - reserved;
  for (const Class kind : {vgpr1, vgpr2, vgpr3, vgpr4}) {
    function.classes[kind].places = machine::places_between(0, limit - reserved, function.classes[kind].size, 1);
  }
  machine::allocate_registers(function, machine::Flow::lane, validates);
}

void add_statistics(const Listing& listing, uint32_t instruction_count, Binary& binary) {
  binary.sgpr_count = static_cast<uint32_t>(binary.user_words.size());
  binary.vgpr_count = 1;
  uint32_t vector_count = 0;
  uint32_t memory_count = 0;
  uint32_t wait_count = 0;
  for (const Line& line : listing.lines) {
    if (!line.instruction) continue;
    const OpcodeInfo& row = info(line.instruction->opcode);
    vector_count += row.is_vector_alu() ? 1 : 0;
    memory_count += !row.is_vector_alu() && !row.is_scalar_alu() ? 1 : 0;
    wait_count += row.name.starts_with("s_waitcnt") ? 1 : 0;
    for_each_run(*line.instruction, listing.lanes, [&](const Operand& first, unsigned count, bool /*is_written*/) {
      uint32_t& most = first.is_vgpr() ? binary.vgpr_count : binary.sgpr_count;
      if (first.is_vgpr() || first.code < kSgprCount) most = std::max(most, first.index() + count);
    });
  }
  binary.statistics = {
      {"Instructions", "Machine instructions", instruction_count},
      {"Vector instructions", "Those of the vector ALU", vector_count},
      {"Memory instructions", "Scalar and vector loads, stores and atomics, and those of LDS", memory_count},
      {"Waits", "Instructions that wait for memory", wait_count},
      {"Code size", "Bytes of machine code", binary.code_words * sizeof(uint32_t)},
      {"Execution width", "Lanes in a wave", binary.lanes},
      {"SGPRs", "Scalar registers, without VCC", binary.sgpr_count},
      {"VGPRs", "Vector registers", binary.vgpr_count},
      {"Spills", "Saves of a value: of VGPRs in scratch memory, of SGPRs in a VGPR's lanes", listing.spill_count},
      {"Reloads", "Reads of a saved value", listing.reload_count},
      {"LDS size", "Bytes for each workgroup", binary.lds_bytes},
      {"Scratch size", "Bytes for each lane", binary.scratch_bytes},
      {"Occupancy", "Waves that one SIMD can hold, of 16", occupancy(binary)},
  };
}

}  // namespace

compiler::CompilerOptions target_options() {
  return {.subgroup_size = 32,
          .divergence = {.view_index_uniform = true},
          .native_math = true,
          .lower_subgroups = {.boolean_shuffles = true},
          .lower_doubles = {.square_root = true},
          .lower_int64 = {.multiply_high = true, .divide = true, .bit_scan = true},
          .shader_calls = {.address_format = compiler::AddressFormat::offset32, .stack_alignment = 16}};
}

Binary run_phases(ir::Shader& kernel, const compiler::CompilerOptions& target, const Launch& launch) {
  const compiler::CompilerOptions options = compiler::options_for(kernel.info, target);
  const uint32_t lanes = options.subgroup_size;
  if (lanes != 32 && lanes != 64) fail("RDNA2 has waves of 32 or 64, not {}", lanes);
  legalize(kernel, options);
  const ir::ShaderInfo& info = kernel.info;
  if (info.shared_bytes > kMostLdsBytes)
    fail("a workgroup needs {} bytes of shared memory; the limit is {}", info.shared_bytes, kMostLdsBytes);
  Binary binary{.lanes = lanes, .lds_bytes = info.shared_bytes};
  if (info.invocation_count <= kMaxWorkgroupInvocations)
    binary.wave_count = divide_rounding_up(info.invocation_count, lanes);

  MachineCode code{.lanes = lanes, .user_words = launch.user_words};
  Selector(kernel, options, code).run();
  machine::remove_dead_code(code.function);
  schedule_loads(code.function);
  allocate(code, vgpr_limit(binary.wave_count, lanes), options.debug.validate);
  const uint64_t scratch_bytes = uint64_t{code.scratch_bytes} + code.function.lane_spill_bytes;
  if (std::max<uint64_t>(scratch_bytes, info.scratch_bytes) * lanes * std::max(binary.wave_count, 1u) >
      kMaxScratchBytes) {
    fail("each invocation needs {} bytes of scratch memory, which is too much",
         std::max<uint64_t>(scratch_bytes, info.scratch_bytes));
  }
  binary.scratch_bytes = static_cast<uint32_t>(scratch_bytes);
  binary.user_words = code.user_words;

  Listing listing = make_listing(code);
  const auto prepend = [&](const std::vector<Instruction>& instructions) {
    for (auto each = instructions.rbegin(); each != instructions.rend(); ++each)
      listing.lines.insert(listing.lines.begin(), {*each});
  };
  prepend(launch.prologue);
  if (scratch_bytes != 0) prepend(launch.scratch_setup);
  simplify_masking(listing);
  insert_waits(listing);
  Assembled assembled = assemble(listing, kernel.constant_data);
  binary.words = std::move(assembled.words);
  binary.code_words = assembled.code_words;
  add_statistics(listing, assembled.instruction_count, binary);
  return binary;
}

Binary compile(const ir::Shader& kernel, const compiler::CompilerOptions& options) {
  return run_phases(*ir::clone(kernel), options);
}

compiler::Report report(const Binary& binary) {
  return {.listings = {{"Assembly", "gfx1030 machine code", disassemble(binary.code(), binary.lanes)}},
          .statistics = binary.statistics};
}

}  // namespace tachylite::amd::backend
