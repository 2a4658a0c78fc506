// The entry point: its execution modes, and what its interface says of the shader.
#include <algorithm>

#include "compiler/ir/names.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/limits.h"
#include "compiler/spirv/read.h"
#include "compiler/spirv/reader.h"
#include "hw/abi/raster_limits.h"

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
    case spv::ExecutionModelTaskEXT: return Stage::task;
    case spv::ExecutionModelMeshEXT: return Stage::mesh;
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

uint32_t at_most(uint32_t count, uint32_t limit, const char* what) {
  if (count > limit) fail("the shader asks for {} {}, and the limit is {}", count, what, limit);
  return count;
}

/// The modes that say which primitives a stage takes and makes.
void read_primitive_mode(ir::ShaderInfo& info, const Instruction& in) {
  switch (in[1]) {
    case spv::ExecutionModeInputPoints: info.input_vertices = 1; break;
    case spv::ExecutionModeInputLines: info.input_vertices = 2; break;
    case spv::ExecutionModeInputLinesAdjacency: info.input_vertices = 4; break;
    case spv::ExecutionModeInputTrianglesAdjacency: info.input_vertices = 6; break;
    case spv::ExecutionModeTriangles:
      info.input_vertices = 3;
      info.domain = ir::TessDomain::triangles;
      break;
    case spv::ExecutionModeQuads: info.domain = ir::TessDomain::quads; break;
    case spv::ExecutionModeIsolines: info.domain = ir::TessDomain::isolines; break;
    case spv::ExecutionModeSpacingEqual: info.spacing = ir::TessSpacing::equal; break;
    case spv::ExecutionModeSpacingFractionalEven: info.spacing = ir::TessSpacing::fractional_even; break;
    case spv::ExecutionModeSpacingFractionalOdd: info.spacing = ir::TessSpacing::fractional_odd; break;
    case spv::ExecutionModeVertexOrderCw: info.winding = ir::TessWinding::clockwise; break;
    case spv::ExecutionModeVertexOrderCcw: info.winding = ir::TessWinding::anticlockwise; break;
    case spv::ExecutionModePointMode: info.point_mode = true; break;
    case spv::ExecutionModeOutputPoints: info.output_corners = 1; break;
    case spv::ExecutionModeOutputLineStrip:
    case spv::ExecutionModeOutputLinesEXT: info.output_corners = 2; break;
    case spv::ExecutionModeOutputTriangleStrip:
    case spv::ExecutionModeOutputTrianglesEXT: info.output_corners = 3; break;
    case spv::ExecutionModeInvocations:
      info.geometry_invocations = std::max(at_most(in[2], abi::kMaxGeometryInvocations, "invocations"), 1U);
      break;
    case spv::ExecutionModeOutputVertices: {
      const uint32_t limit = info.stage == Stage::geometry ? abi::kMaxGeometryVertices
                             : info.stage == Stage::mesh   ? abi::kMaxMeshOutputs
                                                           : abi::kMaxPatchVertices;
      info.output_vertices = at_most(in[2], limit, "output vertices");
      break;
    }
    case spv::ExecutionModeOutputPrimitivesEXT:
      info.output_primitives = at_most(in[2], abi::kMaxMeshOutputs, "output primitives");
      break;
    default:
      // The rest are hints, or describe what the IR always does.
      break;
  }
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
    // The hardware's own roots and logarithms may flush denormals.
    case spv::ExecutionModeDenormPreserve:
    case spv::ExecutionModeSignedZeroInfNanPreserve: r.all_exact = true; break;
    case spv::ExecutionModeDenormFlushToZero:
    case spv::ExecutionModeRoundingModeRTZ:
    case spv::ExecutionModeOriginLowerLeft:
    case spv::ExecutionModePixelCenterInteger:
    case spv::ExecutionModePostDepthCoverage:
      fail("the execution mode {} is not supported", name_of(Enumeration::execution_mode, in[1]));
    default: read_primitive_mode(r.shader.info, in);
  }
}

void note_interface(ir::ShaderInfo& info, const ir::DataType& type, const ir::Attributes& attributes) {
  const auto builtin = attributes.get<Builtin>(Attribute::builtin);
  // A longer array is refused only if it is used.
  const uint32_t distances = std::min(type.length, abi::kMaxClipCullDistances);
  if (builtin == Builtin::clip_distance) info.clip_distance_count = distances;
  if (builtin == Builtin::cull_distance) info.cull_distance_count = distances;
  if (info.stage == Stage::fragment && (builtin == Builtin::sample_id || builtin == Builtin::sample_position ||
                                        attributes.get<ir::Sampling>(Attribute::sampling) == ir::Sampling::sample)) {
    info.sample_shading = true;
  }
}

/// Compilers declare both arrays in every gl_PerVertex block, and the capability only if they are used. A variable of
/// its own always counts, since Slang gives it no capability.
bool is_unused_distance(const Module& module, const ir::Member& member) {
  const auto builtin = member.attributes.get<Builtin>(Attribute::builtin);
  return (builtin == Builtin::clip_distance && !module.has_capability(spv::CapabilityClipDistance)) ||
         (builtin == Builtin::cull_distance && !module.has_capability(spv::CapabilityCullDistance));
}

void read_interface_variable(Reader& r, const Instruction& in) {
  if (in.opcode != spv::OpVariable) fail("%{} is not a variable", in.result);
  const ir::Type ref = r.object(in.result).type->leaf;
  if (ref.storage != (r.source.stage == Stage::fragment ? ir::Storage::input : ir::Storage::output)) return;
  r.begin(in);
  const bool is_arrayed = r.source.stage == Stage::mesh || r.source.stage == Stage::tess_control;
  const ir::DataType& type = is_arrayed && ref.pointee->element != nullptr ? *ref.pointee->element : *ref.pointee;
  note_interface(r.shader.info, type, interface_attributes(r.module.decorations(in.result)));
  r.spend(type.members.size());
  for (const ir::Member& member : type.members) {
    if (!is_unused_distance(r.module, member)) note_interface(r.shader.info, *member.type, member.attributes);
  }
}

}  // namespace

void set_workgroup_size(Reader& r, uint64_t x, uint64_t y, uint64_t z) {
  if (std::max({x, y, z}) > kMaxWorkgroupInvocations || x * y * z - 1 >= kMaxWorkgroupInvocations) {
    fail("a workgroup cannot be {} by {} by {}; it has 1 to {} invocations", x, y, z, kMaxWorkgroupInvocations);
  }
  r.shader.info.workgroup_size = {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
}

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
    const bool suits = r.kernel != nullptr ? in[0] == spv::ExecutionModelKernel : stage_of(in[0]) == r.source.stage;
    if (suits && name == r.source.entry_point) return in;
    constexpr size_t kLongestList = 200;
    if (others.size() < kLongestList)
      others += fmt::format(" {} '{}'", name_of(Enumeration::execution_model, in[0]), name);
  }
  r.current = nullptr;
  fail("the module has no OpEntryPoint for a {} shader named '{}'{}{}", ir::name_of(r.source.stage),
       r.source.entry_point, others.empty() ? "" : "; it has", others);
}

void read_entry_point(Reader& r, const Instruction& entry_point) {
  const bool size_is_open = compiler::has_workgroups(r.source.stage) && !read_workgroup_size_constant(r);
  bool has_feedback = false;
  for (const Instruction& in : r.module.globals()) {
    if ((in.opcode != spv::OpExecutionMode && in.opcode != spv::OpExecutionModeId) || in[0] != entry_point[1]) continue;
    r.begin(in);
    read_execution_mode(r, in, size_is_open);
    has_feedback |= in[1] == spv::ExecutionModeXfb;
  }

  r.begin(entry_point);
  for (const Id id : entry_point.from(3 + r.source.entry_point.size() / 4)) {
    r.begin(entry_point);
    const Instruction& variable = r.module.definition(id);
    read_interface_variable(r, variable);
    if (ir::is_ray_stage(r.source.stage)) note_ray_variable(r, variable);
    if (has_feedback && variable[0] == spv::StorageClassOutput) read_feedback(r, variable);
    // An initialiser writes an output even if no instruction does.
    if (variable[0] == spv::StorageClassOutput && variable.size() > 1) global_variable(r, variable);
  }
}

}  // namespace tachylite::spirv
