#include "compiler/backends/amd/opencl_arguments.h"

#include <cstddef>
#include <string>

#include "compiler/ir/rewrite.h"
#include "hw/abi/opencl.h"

namespace tachylite::amd::backend {
namespace {

using abi::KernelSet;
using abi::WorkProperties;
using ir::Op;
using ir::Value;
using spirv::ArgumentKind;

constexpr uint32_t kGlobalOffset = offsetof(WorkProperties, global_offset);
constexpr uint32_t kNullArguments = offsetof(WorkProperties, null_arguments);

constexpr uint32_t descriptor_offset(size_t argument) {
  return offsetof(KernelSet, buffers) + argument * sizeof(abi::BufferDescriptor);
}

/// A word of WorkProperties::null_arguments.
Value* find_nulls(ir::Builder& b, Value* segment, const spirv::KernelSignature& signature, size_t word) {
  Value* nulls = b.u32(0);
  for (size_t index = word * 32; index < signature.parameters.size() && index < (word + 1) * 32; ++index) {
    if (signature.parameters[index].kind != ArgumentKind::buffer) continue;
    Value* is_null = b.ieq(b.load_invariant(ir::kU64, segment, descriptor_offset(index)), 0);
    nulls = b.ior(nulls, b.select(is_null, 1U << index % 32, 0));
  }
  return nulls;
}

/// What the set has at this offset, where HSA has no such argument or gives it another size; or else null.
Value* stand_in(ir::Builder& b, Value* segment, const spirv::KernelSignature& signature, uint64_t offset,
                ir::Type type) {
  if (offset < kGlobalOffset || offset >= offsetof(KernelSet, values)) {
    if (offset != offsetof(WorkProperties, dimensions)) return nullptr;
    return b.iand(b.load_invariant(type, segment, offset), 0xffff);
  }
  if (offset < kNullArguments) return b.load_invariant(type, segment, kGlobalOffset + (offset - kGlobalOffset) * 2);
  if (offset < descriptor_offset(0)) return find_nulls(b, segment, signature, (offset - kNullArguments) / 4);
  // There is nowhere to print, and a pointer has no bounds.
  if (offset >= offsetof(KernelSet, print_buffer)) return b.zero(type);
  return type == ir::kU32 ? b.all_ones(type) : nullptr;
}

}  // namespace

std::vector<KernelArgument> turn_set_into_arguments(ir::Shader& kernel, const spirv::KernelSignature& signature) {
  Value* segment = ir::Builder::at_start(*kernel.entry().body).kernel_argument(ir::KernelArgument::resources);
  ir::rewrite(kernel, [&](ir::Builder& b, const ir::Instruction& load) -> Value* {
    if (load.op() != Op::load_memory) return nullptr;
    // The one thing that a kernel loads from its resources is the address of its set.
    if (load.operand(0) != segment)
      return load.operand(0)->defined_by(Op::kernel_argument) != nullptr ? segment : nullptr;
    const std::optional<uint64_t> offset = load.operand(1)->constant();
    return offset ? stand_in(b, segment, signature, *offset, load.type()) : nullptr;
  });

  std::vector<KernelArgument> arguments;
  for (const auto& [kind, size_bytes, offset_bytes] : signature.parameters) {
    const uint32_t place = descriptor_offset(arguments.size());
    constexpr uint32_t kValues = offsetof(KernelSet, values);
    arguments.push_back(kind == ArgumentKind::value    ? KernelArgument{"by_value", kValues + offset_bytes, size_bytes}
                        : kind == ArgumentKind::buffer ? KernelArgument{"global_buffer", place, 8}
                                                       : KernelArgument{"dynamic_shared_pointer", place, 4});
  }
  for (const uint32_t axis : {0, 1, 2}) {
    arguments.push_back({std::string("hidden_block_count_") + "xyz"[axis], axis * 4, 4});
    arguments.push_back({std::string("hidden_global_offset_") + "xyz"[axis], kGlobalOffset + axis * 8, 8});
  }
  arguments.push_back({"hidden_grid_dims", offsetof(WorkProperties, dimensions), 2});
  return arguments;
}

}  // namespace tachylite::amd::backend
