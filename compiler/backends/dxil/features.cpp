// The validator works these out from the code, and wants the declared ones to be the same.
#include <algorithm>
#include <functional>

#include "compiler/backends/dxil/program.h"

namespace tachylite::dxil {
namespace {

using ir::Builtin;

constexpr uint64_t bit(unsigned position) { return uint64_t{1} << position; }

// clang-format off
constexpr Feature
    kDoubles           {"doubles",                          bit(2),           bit(0)},
    kEarlyTests        {"early depth and stencil tests",    bit(3),           0},
    kRawBuffers        {"raw buffers",                      bit(4),           0},
    kNative16          {"16-bit types",                     bit(5) | bit(23), bit(18)},
    kDoubleExtensions  {"double extensions",                bit(6),           bit(5)},
    kLayerFromVertices {"layer or viewport from vertices",  bit(9),           bit(13)},
    kStencilReference  {"stencil reference",                bit(11),          bit(9)},
    kTypedLoads        {"typed UAV loads",                  bit(13),          bit(11)},
    kManyUavs          {"64 UAVs",                          bit(15),          bit(3)},
    kUavsAtEveryStage  {"UAVs at every stage",              bit(16),          bit(2)},
    kWaves             {"wave operations",                  bit(19),          bit(14)},
    kInt64             {"64-bit integers",                  bit(20),          bit(15)};
// clang-format on

constexpr uint64_t kFewUavs = 8;
constexpr uint32_t kMinorVersionOf16BitTypes = 2;

bool touches(const Value& instruction, Type::Kind kind, uint32_t bits) {
  const auto fits = [&](const Value* value) { return value->type->kind == kind && value->type->size == bits; };
  return fits(&instruction) || std::ranges::any_of(instruction.operands, fits);
}

bool uses_doubles(const Value& instruction) { return touches(instruction, Type::Kind::real, 64); }
bool uses_int64(const Value& instruction) { return touches(instruction, Type::Kind::integer, 64); }

bool uses_16_bits(const Value& instruction) {
  return touches(instruction, Type::Kind::real, 16) || touches(instruction, Type::Kind::integer, 16);
}

bool uses_waves(const Value& instruction) {
  return instruction.kind == Value::Kind::call && is_wave_operation(instruction.operands[1]->bits);
}

bool uses_double_extensions(const Value& instruction) {
  constexpr std::array kExtended = {kFDiv, kUIToFP, kSIToFP, kFPToUI, kFPToSI};
  if (instruction.kind == Value::Kind::call) return instruction.operands[1]->bits == op::kFma.opcode;
  return uses_doubles(instruction) && std::ranges::count(kExtended, instruction.code) != 0;
}

bool loads_from(const Value& instruction, const Range& uav) {
  if (instruction.kind != Value::Kind::call) return false;
  const uint64_t opcode = instruction.operands[1]->bits;
  if (opcode != op::kTextureLoad.opcode && opcode != op::kBufferLoad.opcode) return false;
  const std::vector<Value*>& handle = instruction.operands[2]->operands;
  return handle[2]->bits == static_cast<uint64_t>(ResourceClass::uav) && handle[3]->bits == uav.id;
}

bool any_instruction(const Module& module, const std::function<bool(const Value&)>& test) {
  return std::ranges::any_of(module.blocks, [&](const Block* block) {
    return std::ranges::any_of(block->instructions, [&](const Value* instruction) { return test(*instruction); });
  });
}

}  // namespace

void find_features(Program& program) {
  const auto note = [&](const Feature& feature, bool is_needed) {
    if (is_needed) program.features.push_back(feature);
  };
  const Module& module = program.module;
  note(kDoubles, any_instruction(module, uses_doubles));
  note(kDoubleExtensions, any_instruction(module, uses_double_extensions));
  note(kInt64, any_instruction(module, uses_int64));
  note(kWaves, any_instruction(module, uses_waves));
  if (any_instruction(module, uses_16_bits)) {
    program.features.push_back(kNative16);
    program.minor_version = kMinorVersionOf16BitTypes;
    program.module.data_layout = kNarrowDataLayout;
  }

  uint64_t uav_count = 0;
  bool has_raw_buffers = false;
  bool loads_wide_formats = false;
  for (const Range& range : program.resources.ranges()) {
    if (range.resource_class() != ResourceClass::uav) continue;
    uav_count += range.count != 0 ? range.count : UINT32_MAX;
    has_raw_buffers |= range.kind == ResourceKind::raw_buffer;
    loads_wide_formats |=
        range.channels > 1 && any_instruction(module, [&](const Value& at) { return loads_from(at, range); });
  }
  note(kRawBuffers, has_raw_buffers);
  note(kTypedLoads, loads_wide_formats);
  note(kManyUavs, uav_count > kFewUavs);
  note(kUavsAtEveryStage, uav_count != 0 && program.info.stage == ir::Stage::vertex);

  note(kLayerFromVertices, program.outputs.has(Builtin::layer) || program.outputs.has(Builtin::viewport_index));
  note(kStencilReference, program.outputs.has(Builtin::frag_stencil_ref));
  note(kEarlyTests, program.info.early_fragment_tests);
}

}  // namespace tachylite::dxil
