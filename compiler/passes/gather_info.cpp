#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Op;

void add_components(ir::LocationMasks& masks, const ir::Instruction& access, ir::Type type) {
  const uint32_t component = access.attributes.get(Attribute::component);
  masks.at(access.attributes.get(Attribute::location)) |= low_bits(type.components) << component;
}

void add_record_words(const ir::Instruction& access, ir::Type type, ir::ShaderInfo& info) {
  const uint64_t first = access.attributes.get(Attribute::index);
  const uint64_t end = first + std::max(access.attributes.get(Attribute::extent), 1U) - 1 + type.components;
  if (end > ir::kRecordWords) fail("a record has no word {}", end - 1);
  ir::RecordMasks& masks = info.records_used.at(access.attributes.get(Attribute::record));
  for (uint64_t word = first; word < end; ++word) masks[word / 4] |= 1 << word % 4;
}

void gather(const ir::Instruction& instruction, ir::ShaderInfo& info) {
  switch (instruction.op()) {
    case Op::load_input:
    case Op::load_interpolated: add_components(info.inputs_read, instruction, instruction.type()); break;
    case Op::store_output: add_components(info.outputs_written, instruction, instruction.operand(0)->type()); break;
    case Op::load_builtin: info.builtins_read.add(instruction.attributes.get<ir::Builtin>(Attribute::builtin)); break;
    case Op::load_record: add_record_words(instruction, instruction.type(), info); break;
    case Op::emit_vertex:
      info.streams_used |= 1 << instruction.attributes.get(Attribute::stream) % ir::kMaxStreams;
      break;
    case Op::barrier:
      info.has_barrier |= instruction.attributes.get<ir::Scope>(Attribute::scope) != ir::Scope::subgroup;
      break;
    case Op::store_record: add_record_words(instruction, instruction.operand(2)->type(), info); [[fallthrough]];
    case Op::store_builtin:
      info.builtins_written.add(instruction.attributes.get<ir::Builtin>(Attribute::builtin));
      break;
    case Op::store_buffer:
    case Op::atomic_buffer:
    case Op::store_physical:
    case Op::atomic_physical:
    case Op::image_store:
    case Op::image_atomic: info.writes_memory = true; break;
    // Padding must not reach a probe. A fragment's padding is helpers, which probes leave out themselves.
    case Op::probe: info.writes_memory |= info.stage != ir::Stage::fragment; break;
    case Op::demote:
    case Op::terminate: info.discards = true; break;
    default: break;
  }
}

}  // namespace

bool gather_info(ir::Shader& shader) {
  ir::ShaderInfo& info = shader.info;
  info.inputs_read = {};
  info.outputs_written = {};
  info.records_used = {};
  info.streams_used = 0;
  info.has_barrier = false;
  info.builtins_read = {};
  info.builtins_written = {};
  info.writes_memory = false;
  info.discards = false;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) { gather(instruction, info); });
  return false;
}

}  // namespace tachylite::passes
