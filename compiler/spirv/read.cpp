#include "compiler/spirv/read.h"

#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

uint32_t array_length(const Reader& r, const Instruction& in) {
  if (in.opcode != spv::OpTypeArray) return 0;
  const uint64_t length = r.constant(in[1]);
  if (length == 0 || length > UINT32_MAX) fail("an array cannot have {} elements", length);
  return static_cast<uint32_t>(length);
}

void read_global(Reader& r, const Instruction& in) {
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
    case spv::OpMemoryModel:
      if (in[0] != spv::AddressingModelLogical && in[0] != spv::AddressingModelPhysicalStorageBuffer64) {
        fail("Vulkan has no addressing model {}", in[0]);
      }
      return;
    case spv::OpVariable: return declare_global_variable(r, in);
    default:
      if (std::string_view(in.name()).starts_with("OpType")) return r.types.declare(in, array_length(r, in));
      if (!read_constant(r, in) && !read_debug(r, in)) fail("it is not supported outside a function");
  }
}

}  // namespace

std::unique_ptr<ir::Shader> read(const compiler::ShaderSource& source) {
  const Module module(source.words);
  auto shader = std::make_unique<ir::Shader>();
  shader->info.stage = source.stage;
  Reader r(module, source, *shader);
  try {
    const Instruction& entry_point = find_entry_point(r);
    for (const Instruction& instruction : module.globals()) {
      r.begin(instruction);
      read_global(r, instruction);
    }
    read_entry_point(r, entry_point);
    read_call_tree(r, entry_point[1]);
  } catch (const Error& error) {
    if (r.current == nullptr) throw;
    r.current->reject(error.what());
  }
  return shader;
}

}  // namespace tachylite::spirv

void tachylite::compiler::check_module(std::span<const uint32_t> words) { const spirv::Module checked(words); }
