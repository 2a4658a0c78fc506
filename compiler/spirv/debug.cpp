// Instructions with no effect on results. Source lines and printfs are kept; the rest are passed over.
#include <spirv/unified1/NonSemanticDebugPrintf.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

void set_line(Reader& r, Id file, uint64_t line) {
  uint32_t& number = r.source_files[file];
  if (number == 0) {
    const Instruction& name = r.module.definition(file);
    if (name.opcode != spv::OpString) fail("%{} is not a string", file);
    r.shader.source_files.push_back(name.string(0));
    number = static_cast<uint32_t>(r.shader.source_files.size());
  }
  r.b.location.file = number;
  r.b.location.line = static_cast<uint32_t>(line);
}

/// An instruction with no effect must not get a module refused, so what cannot be printed stands as zero.
Value* printable_value(Reader& r, Id id) {
  const Object& object = r.object(id);
  const bool is_number = object.type->kind == Type::Kind::value || object.type->is_physical_pointer();
  return is_number ? r.leaves(object).front() : r.b.u32(0);
}

bool read_extended(Reader& r, const Instruction& in) {
  const Instruction& import = r.module.definition(in[0]);
  if (import.opcode != spv::OpExtInstImport) fail("%{} is not an instruction set", in[0]);
  r.spend(import.size() / 16);
  const std::string set = import.string(0);
  if (set == "GLSL.std.450") return false;
  if (set == "NonSemantic.Shader.DebugInfo.100") {
    if (in[1] == NonSemanticShaderDebugInfo100DebugLine) set_line(r, r.module.definition(in[2])[2], r.constant(in[3]));
    if (in[1] == NonSemanticShaderDebugInfo100DebugNoLine) r.b.location = {};
  } else if (set == "NonSemantic.DebugPrintf" && in[1] == NonSemanticDebugPrintfDebugPrintf && r.graph != nullptr) {
    // The instrumenter finds its format, by the instruction's position.
    Values values;
    for (const Id id : in.from(3)) values.push_back(printable_value(r, id));
    r.b.instruction(Op::probe, std::move(values));
  } else if (!set.starts_with("NonSemantic.") && set != "OpenCL.DebugInfo.100" && set != "DebugInfo") {
    fail("the instruction set '{}' is not supported", set);
  }
  return true;
}

}  // namespace

bool read_debug(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpNop: return true;
    case spv::OpLine: set_line(r, in[0], in[1]); return true;
    case spv::OpNoLine: r.b.location = {}; return true;
    case spv::OpExtInst: return read_extended(r, in);
    default: return false;
  }
}

}  // namespace tachylite::spirv
