// The entry point: its execution modes, and what its interface says of the shader.
#include <algorithm>

#include "compiler/ir/names.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/limits.h"
#include "compiler/spirv/read.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using ir::Builtin;
using ir::Stage;

std::optional<Stage> stage_of(uint32_t model) {
  switch (model) {
    case spv::ExecutionModelVertex: return Stage::vertex;
    case spv::ExecutionModelTessellationControl: return Stage::tess_control;
    case spv::ExecutionModelTessellationEvaluation: return Stage::tess_evaluation;
    case spv::ExecutionModelGeometry: return Stage::geometry;
    case spv::ExecutionModelFragment: return Stage::fragment;
    case spv::ExecutionModelGLCompute: return Stage::compute;
    case spv::ExecutionModelRayGenerationKHR: return Stage::ray_generation;
    case spv::ExecutionModelIntersectionKHR: return Stage::intersection;
    case spv::ExecutionModelAnyHitKHR: return Stage::any_hit;
    case spv::ExecutionModelClosestHitKHR: return Stage::closest_hit;
    case spv::ExecutionModelMissKHR: return Stage::miss;
    case spv::ExecutionModelCallableKHR: return Stage::callable;
    default: return std::nullopt;
  }
}

void set_workgroup_size(Reader& r, uint64_t x, uint64_t y, uint64_t z) {
  if (std::max({x, y, z}) > kMaxWorkgroupInvocations || x * y * z - 1 >= kMaxWorkgroupInvocations) {
    fail("a workgroup cannot be {} by {} by {}; it has 1 to {} invocations", x, y, z, kMaxWorkgroupInvocations);
  }
  r.shader.info.workgroup_size = {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
}

/// A constant that is the WorkgroupSize built-in overrides every execution mode.
bool read_workgroup_size_constant(Reader& r) {
  for (const Instruction& in : r.module.globals()) {
    if (in.type == 0 || in.opcode == spv::OpVariable) continue;
    if (r.module.decorations(in.result).find(spv::DecorationBuiltIn) != spv::BuiltInWorkgroupSize) continue;
    r.begin(in);
    const ir::ConstantBits size = r.value(in.result, ir::kU32.vector(3))->definition()->bits;
    set_workgroup_size(r, size[0], size[1], size[2]);
    return true;
  }
  return false;
}

void read_execution_mode(Reader& r, const Instruction& in, bool size_is_open) {
  switch (in[1]) {
    case spv::ExecutionModeLocalSize:
      if (size_is_open) set_workgroup_size(r, in[2], in[3], in[4]);
      break;
    case spv::ExecutionModeLocalSizeId:
      if (size_is_open) set_workgroup_size(r, r.constant(in[2]), r.constant(in[3]), r.constant(in[4]));
      break;
    case spv::ExecutionModeEarlyFragmentTests: r.shader.info.early_fragment_tests = true; break;
    case spv::ExecutionModeSignedZeroInfNanPreserve: r.all_exact = true; break;
    case spv::ExecutionModeDenormFlushToZero:
    case spv::ExecutionModeRoundingModeRTZ:
    case spv::ExecutionModeOriginLowerLeft:
    case spv::ExecutionModePixelCenterInteger:
    case spv::ExecutionModePostDepthCoverage:
    case spv::ExecutionModeXfb:
      fail("the execution mode {} is not supported", name_of(Enumeration::execution_mode, in[1]));
    default:
      // The rest are hints, describe what the IR always does, or configure fixed-function stages.
      break;
  }
}

void note_interface(ir::ShaderInfo& info, const ir::DataType& type, const ir::Attributes& attributes) {
  const auto builtin = attributes.get<Builtin>(Attribute::builtin);
  if (builtin == Builtin::clip_distance) info.clip_distance_count = type.length;
  if (builtin == Builtin::cull_distance) info.cull_distance_count = type.length;
  if (info.stage == Stage::fragment && (builtin == Builtin::sample_id || builtin == Builtin::sample_position ||
                                        attributes.get<ir::Sampling>(Attribute::sampling) == ir::Sampling::sample)) {
    info.sample_shading = true;
  }
}

void read_interface_variable(Reader& r, const Instruction& in) {
  if (in.opcode != spv::OpVariable) fail("%{} is not a variable", in.result);
  const ir::Type ref = r.object(in.result).type->leaf;
  if (ref.storage != (r.source.stage == Stage::fragment ? ir::Storage::input : ir::Storage::output)) return;
  r.begin(in);
  note_interface(r.shader.info, *ref.pointee, interface_attributes(r.module.decorations(in.result)));
  r.spend(ref.pointee->members.size());
  for (const ir::Member& member : ref.pointee->members) note_interface(r.shader.info, *member.type, member.attributes);
}

}  // namespace

std::vector<EntryPoint> list_entry_points(std::span<const uint32_t> words) {
  const Module module(words);
  std::vector<EntryPoint> entry_points;
  for (const Instruction& in : module.globals()) {
    if (in.opcode == spv::OpEntryPoint && stage_of(in[0])) entry_points.push_back({in.string(2), *stage_of(in[0])});
  }
  return entry_points;
}

const Instruction& find_entry_point(Reader& r) {
  std::string others;
  for (const Instruction& in : r.module.globals()) {
    if (in.opcode != spv::OpEntryPoint) continue;
    r.begin(in);
    const std::string name = in.string(2);
    if (stage_of(in[0]) == r.source.stage && name == r.source.entry_point) return in;
    constexpr size_t kLongestList = 200;
    if (others.size() < kLongestList)
      others += fmt::format(" {} '{}'", name_of(Enumeration::execution_model, in[0]), name);
  }
  r.current = nullptr;
  fail("the module has no OpEntryPoint for a {} shader named '{}'{}{}", ir::name_of(r.source.stage),
       r.source.entry_point, others.empty() ? "" : "; it has", others);
}

void read_entry_point(Reader& r, const Instruction& entry_point) {
  const bool size_is_open = r.source.stage == Stage::compute && !read_workgroup_size_constant(r);
  for (const Instruction& in : r.module.globals()) {
    if ((in.opcode != spv::OpExecutionMode && in.opcode != spv::OpExecutionModeId) || in[0] != entry_point[1]) continue;
    r.begin(in);
    read_execution_mode(r, in, size_is_open);
  }

  r.begin(entry_point);
  for (const Id id : entry_point.from(3 + r.source.entry_point.size() / 4)) {
    r.begin(entry_point);
    const Instruction& variable = r.module.definition(id);
    read_interface_variable(r, variable);
    if (ir::is_ray_stage(r.source.stage)) note_ray_variable(r, variable);
    // An initialiser writes an output even if no instruction does.
    if (variable[0] == spv::StorageClassOutput && variable.size() > 1) global_variable(r, variable);
  }
  // Compilers declare both arrays in every gl_PerVertex block, and the capability only if they are used.
  if (!r.module.has_capability(spv::CapabilityClipDistance)) r.shader.info.clip_distance_count = 0;
  if (!r.module.has_capability(spv::CapabilityCullDistance)) r.shader.info.cull_distance_count = 0;
}

}  // namespace tachylite::spirv
