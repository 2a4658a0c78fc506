// A shader as an HSA kernel. There are no descriptor sets under HSA, so what a compute shader would load from them and
// from its push constants becomes arguments, where that can be done.
#include "hw/amd/code_object.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include "base/bits.h"
#include "compiler/backends/amd/opencl_arguments.h"
#include "compiler/backends/amd/phases.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/pass_manager.h"
#include "hw/abi/resources.h"

namespace tachylite::amd::backend {
namespace {

using ir::Op;
using Argument = ir::KernelArgument;

constexpr uint32_t kPushOffset = offsetof(abi::ShaderResources, push_constants);
constexpr uint32_t kDescriptorBytes = sizeof(abi::BufferDescriptor);
// The kernel argument segment has the counts of workgroups, the push constants where the resources have them, and then
// the buffers.
constexpr uint32_t kBuffersOffset = kPushOffset + abi::kMaxPushConstantBytes;

bool is_argument(const ir::Value* value, Argument argument) {
  const ir::Instruction* definition = value->defined_by(Op::kernel_argument);
  return definition != nullptr && definition->attributes.get<Argument>(ir::Attribute::index) == argument;
}

bool is_set_address(const ir::Value* value) {
  const ir::Instruction* load = value->defined_by(Op::load_memory);
  return load != nullptr && is_argument(load->operand(0), Argument::resources) &&
         load->operand(1)->constant().value_or(kPushOffset) < kPushOffset;
}

/// The bytes of push constants that are read through this address of them.
uint32_t push_bytes_read(const ir::Value& address) {
  uint32_t bytes = 0;
  for (const ir::Use& use : address.uses()) {
    const std::optional<uint64_t> offset =
        use.user->op() == Op::load_memory ? use.user->operand(1)->constant() : std::nullopt;
    bytes = std::max(bytes,
                     offset ? static_cast<uint32_t>(*offset) + use.user->type().bytes() : abi::kMaxPushConstantBytes);
  }
  return bytes;
}

/// Nothing, and no change, if the kernel needs more than buffers and push constants.
std::optional<std::vector<KernelArgument>> turn_resources_into_arguments(ir::Shader& kernel) {
  bool is_possible = kernel.info.invocation_count != 0 && kernel.info.invocation_count <= kMaxWorkgroupInvocations;
  // By set and by the descriptor's place in it.
  std::map<std::pair<uint64_t, uint64_t>, std::vector<ir::Instruction*>> buffers;
  uint32_t push_bytes = 0;
  ir::for_each_instruction(kernel, [&](ir::Instruction& instruction) {
    is_possible &= instruction.op() != Op::exchange_address;
    for (const ir::Value* operand : instruction.operands()) {
      constexpr uint64_t kUnknown = UINT64_MAX;
      const uint64_t offset =
          instruction.op() == Op::load_memory ? instruction.operand(1)->constant().value_or(kUnknown) : kUnknown;
      // Other stages have more in their parameters than the counts of workgroups, and a use for the last word.
      is_possible &= !is_argument(operand, Argument::word3);
      is_possible &= !is_argument(operand, Argument::parameters) || offset < sizeof(abi::DispatchParameters);
      if (instruction.op() == Op::iadd && is_argument(operand, Argument::resources)) {
        push_bytes = std::max(push_bytes, push_bytes_read(*instruction.result()));
      }
      if (!is_set_address(operand)) continue;
      const bool is_address = offset % kDescriptorBytes == 0 && instruction.type() == ir::kU64;
      const bool is_size =
          offset % kDescriptorBytes == offsetof(abi::BufferDescriptor, size_bytes) && instruction.type() == ir::kU32;
      is_possible &= is_address || is_size;
      if (!is_possible) return;
      buffers[{*operand->definition()->operand(1)->constant(), offset / kDescriptorBytes}].push_back(&instruction);
    }
  });

  if (!is_possible) return std::nullopt;
  std::vector<KernelArgument> arguments;
  ir::Value* segment = ir::Builder::at_start(*kernel.entry().body).kernel_argument(Argument::resources);
  uint32_t offset = kBuffersOffset;
  for (const auto& [place, loads] : buffers) {
    arguments.push_back({"global_buffer", offset, 8});
    arguments.push_back({"by_value", offset + 8, 4});
    for (ir::Instruction* load : loads) {
      load->set_operands({segment, ir::Builder::before(*load).u32(offset + (load->type() == ir::kU32 ? 8 : 0))});
    }
    offset += kDescriptorBytes;
  }
  if (push_bytes != 0) arguments.push_back({"by_value", kPushOffset, push_bytes});
  for (const uint32_t axis : {0, 1, 2})
    arguments.push_back({fmt::format("hidden_block_count_{}", "xyz"[axis]), axis * 4, 4});
  ir::rewrite(kernel, [&](ir::Builder& /*b*/, const ir::Instruction& instruction) {
    return instruction.op() == Op::kernel_argument && is_argument(instruction.result(), Argument::parameters) ? segment
                                                                                                              : nullptr;
  });
  return arguments;
}

}  // namespace

std::vector<uint8_t> compile_code_object(const ir::Shader& kernel, const compiler::CompilerOptions& options,
                                         const spirv::KernelSignature& signature) {
  // HSA gives the segment's address, the start of scratch memory, the workgroup's id and the wave's offset in scratch.
  using enum Opcode;
  Launch launch{.scratch_setup = {{s_add_u32, sgpr(2), {sgpr(2), sgpr(7)}},
                                  {s_addc_u32, sgpr(3), {sgpr(3), constant(0)}},
                                  {.opcode = s_setreg_b32,
                                   .sources = {sgpr(2)},
                                   .immediate = hardware_register(HardwareRegister::flat_scratch_low)},
                                  {.opcode = s_setreg_b32,
                                   .sources = {sgpr(3)},
                                   .immediate = hardware_register(HardwareRegister::flat_scratch_high)}}};
  const std::unique_ptr<ir::Shader> copy = ir::clone(kernel);
  std::vector<KernelArgument> arguments = {{"by_value", 0, kMaxUserWords * 4}};
  const bool is_opencl = kernel.info.opencl;
  if (std::optional<std::vector<KernelArgument>> resources =
          is_opencl ? turn_set_into_arguments(*copy, signature) : turn_resources_into_arguments(*copy)) {
    arguments = std::move(*resources);
    passes::PassManager(*copy, options).run("opt_dead_code");
    const auto word = [](size_t offset) {
      return UserWord{UserWord::Source::arguments, static_cast<uint32_t>(offset)};
    };
    constexpr size_t kWords = offsetof(abi::KernelArguments, words);
    launch.user_words = {word(0), word(4), {}, {}, word(kWords), word(kWords + 8), word(kWords + 16), {}};
  } else {
    launch.prologue = {{s_load_dwordx16, sgpr(0), {sgpr(0), kNull}}};
  }
  // An OpenCL kernel's workgroup keeps its shape, so the ids in v0 to v2 are made into one index.
  const auto [width, height, depth] = kernel.info.workgroup_size;
  const bool has_rows = is_opencl && height * depth != 1;
  if (has_rows) {
    launch.prologue = {{v_mad_u32_u24, vgpr(1), {vgpr(2), constant(height), vgpr(1)}},
                       {v_mad_u32_u24, vgpr(0), {vgpr(1), constant(width), vgpr(0)}}};
  }
  const Binary binary = run_phases(*copy, options, launch);

  const uint32_t invocations = binary.wave_count != 0 ? kernel.info.invocation_count : binary.lanes;
  uint32_t kernarg_bytes = 0;
  for (const KernelArgument& argument : arguments)
    kernarg_bytes = std::max(kernarg_bytes, align_up(argument.offset + argument.size_bytes, 16));
  return write_code_object(binary.words,
                           {.name = is_opencl ? kernel.entry().name : "main",
                            .code_bytes = binary.code().size_bytes(),
                            .wave_size = binary.lanes,
                            .sgpr_count = binary.sgpr_count,
                            .vgpr_count = std::max<unsigned>(binary.vgpr_count, has_rows ? 3 : 1),
                            .lds_bytes = binary.lds_bytes,
                            .scratch_bytes = binary.scratch_bytes,
                            .user_sgprs = kKernargPointer | kFlatScratchInit,
                            .scratch_offset = true,
                            .local_id_count = has_rows ? 3U : 1U,
                            .kernarg_bytes = kernarg_bytes + abi::kReadSlackBytes,
                            .arguments = arguments,
                            .required_size = has_rows ? kernel.info.workgroup_size : std::array{invocations, 1U, 1U},
                            .most_invocations = invocations});
}

}  // namespace tachylite::amd::backend
