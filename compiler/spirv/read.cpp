#include "compiler/spirv/read.h"

#include "compiler/spirv/opencl/kernel.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

uint32_t array_length(const Reader& r, const Instruction& in) {
  if (in.opcode != spv::OpTypeArray) return 0;
  const uint64_t length = r.constant(in[1]);
  if (length == 0 || length > UINT32_MAX) fail("an array cannot have {} elements", length);
  return static_cast<uint32_t>(length);
}

void check_addressing(const Reader& r, uint32_t model) {
  if (r.kernel != nullptr) {
    if (model != spv::AddressingModelPhysical64)
      fail("a kernel needs 64-bit pointers; compile it for spir64 or spirv64");
  } else if (model != spv::AddressingModelLogical && model != spv::AddressingModelPhysicalStorageBuffer64) {
    fail("Vulkan has no addressing model {}", model);
  }
}

void read_global(Reader& r, const Instruction& in) {
  if (r.kernel != nullptr && read_kernel_global(r, in)) return;
  switch (in.opcode) {
    // A capability matters only through the instructions that need it, and those are refused one by one.
    case spv::OpCapability:
    case spv::OpExtension:
    case spv::OpExtInstImport:
    case spv::OpEntryPoint:
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId:
    case spv::OpString:
    case spv::OpSource:
    case spv::OpSourceContinued:
    case spv::OpSourceExtension:
    case spv::OpModuleProcessed:
    case spv::OpName:
    case spv::OpMemberName:
    case spv::OpDecorate:
    case spv::OpDecorateId:
    case spv::OpDecorateString:
    case spv::OpMemberDecorate:
    case spv::OpMemberDecorateString:
    case spv::OpDecorationGroup:
    case spv::OpGroupDecorate:
    case spv::OpGroupMemberDecorate: return;
    case spv::OpMemoryModel: return check_addressing(r, in[0]);
    case spv::OpVariable: return declare_global_variable(r, in);
    default:
      if (std::string_view(in.name()).starts_with("OpType")) return r.types.declare(in, array_length(r, in));
      if (!read_constant(r, in) && !read_debug(r, in)) fail("it is not supported outside a function");
  }
}

void shape_kernel(Reader& r, const Instruction& entry_point, const ShapeChooser& choose_shape) {
  r.kernel->signature = read_signature(r, entry_point);
  // What is wrong from here on is the launch's fault, not an instruction's.
  r.current = nullptr;
  r.kernel->shape = choose_shape(r.kernel->signature);
  const auto [x, y, z] = r.kernel->shape.local_size;
  set_workgroup_size(r, x, y, z);
  r.shader.info.opencl = true;
  // Its producer has chosen what to fuse.
  r.all_exact = true;
}

/// `choose_shape` is null unless it is a kernel.
std::unique_ptr<ir::Shader> read_module(const compiler::ShaderSource& source, const ShapeChooser* choose_shape) {
  const Module module(source.words);
  auto shader = std::make_unique<ir::Shader>();
  shader->info.stage = source.stage;
  Kernel kernel;
  Reader r(module, source, *shader, choose_shape != nullptr ? &kernel : nullptr);
  try {
    const Instruction& entry_point = find_entry_point(r);
    for (const Instruction& instruction : module.globals()) {
      r.begin(instruction);
      read_global(r, instruction);
    }
    choose_shape != nullptr ? shape_kernel(r, entry_point, *choose_shape) : read_entry_point(r, entry_point);
    read_call_tree(r, entry_point[1]);
  } catch (const Error& error) {
    if (r.current == nullptr) throw;
    r.current->reject(error.what());
  }
  return shader;
}

}  // namespace

std::unique_ptr<ir::Shader> read(const compiler::ShaderSource& source) { return read_module(source, nullptr); }

std::unique_ptr<ir::Shader> read_kernel(std::span<const uint32_t> words, const std::string& name,
                                        const ShapeChooser& choose_shape) {
  return read_module({words, ir::Stage::compute, name}, &choose_shape);
}

std::vector<std::string> list_kernels(std::span<const uint32_t> words) {
  const Module module(words);
  std::vector<std::string> names;
  for (const Instruction& in : module.globals()) {
    if (in.opcode == spv::OpEntryPoint && in[0] == spv::ExecutionModelKernel) names.push_back(in.string(2));
  }
  return names;
}

}  // namespace tachylite::spirv

void tachylite::compiler::check_module(std::span<const uint32_t> words) { const spirv::Module checked(words); }
