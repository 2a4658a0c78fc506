// The checks that need no history: a shader tests the values at hand, and reaches its probe only if they are wrong.
#include <algorithm>
#include <limits>
#include <map>

#include <cstddef>
#include <utility>
#include "base/error.h"
#include "compiler/ir/image_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/address.h"
#include "compiler/passes/derefs.h"
#include "compiler/probes/prober.h"
#include "hw/abi/image_descriptor.h"

namespace tachylite::probes {
namespace {

using ir::Attribute;
using ir::kU32;
using ir::Op;
using ir::Storage;
using ir::Value;
using Form = ir::DataType::Form;

bool is_buffer(Storage storage) { return storage == Storage::uniform_buffer || storage == Storage::storage_buffer; }

size_t reference_count(const ir::Instruction& instruction) {
  const Op op = instruction.op();
  return op == Op::copy_deref ? 2 : op == Op::load_deref || op == Op::store_deref || op == Op::atomic_deref ? 1 : 0;
}

/// How many of a path's first steps choose a descriptor, and not a place in memory.
size_t descriptor_steps(const Path& path) {
  if (path.root == nullptr) return 0;
  const Storage storage = path.variable()->storage;
  if (!is_buffer(storage) && storage != Storage::resource) return 0;
  const auto is_member = [](const Path::Step& step) { return step.deref->op() != Op::deref_array; };
  return std::ranges::find_if(path.steps, is_member) - path.steps.begin();
}

void check_path(Prober& p, ir::Builder& b, const ir::Instruction& access, size_t operand) {
  const Storage storage = access.operand(operand)->type().storage;
  if (is_buffer(storage) && p.robustness.buffers) return;
  const Path path = p.facts.path_of(access, operand);
  for (const Path::Step& step : std::span(path.steps).subspan(descriptor_steps(path))) {
    if (step.deref->op() != Op::deref_array) continue;
    const ir::DataType& outer = *step.deref->operand(0)->type().pointee;
    const uint32_t length = passes::element_count(outer);
    // In a buffer, one element is a common way to declare an array of any length.
    if (length == 0 || (length == 1 && (is_buffer(storage) || storage == Storage::physical))) continue;
    Value* index = step.deref->operand(1);
    const bool stores = access.op() != Op::load_deref && operand == 0;
    p.probe_if(b, b.ule(length, index),
               {.kind = Kind::array_index,
                .access = stores ? Access::store : Access::load,
                .storage = storage,
                .extent = length,
                .subject = path.text.substr(0, step.text_before)},
               {index});
  }
}

/// Sums and products overflow too, but seldom, and a test after each would cost more than the shader itself.
bool may_leave_finite_numbers(Op op) {
  return op == Op::fdiv || op == Op::fsqrt || op == Op::flog2 || op == Op::fexp2 || op == Op::fpow;
}

/// Null unless a descriptor's contents can tell.
Value* is_unwritten(ir::Builder& b, const ir::Instruction& access, const passes::BoundDescriptor& bound) {
  const ir::Type ref = access.operand(0)->type();
  if (is_buffer(ref.storage)) return b.ieq(passes::buffer_address(b, bound, compiler::AddressFormat::bounded).base, 0);
  const Form form = ref.pointee->form;
  if (form == Form::acceleration_structure) return b.ieq(access.result(), 0);
  if (form != Form::image && form != Form::sampled_image) return nullptr;
  Value* handle = b.components(access.result()).front();
  static_assert(offsetof(abi::ImageDescriptor, key.format) == 0);
  return b.ieq(b.iand(b.load_memory(kU32, handle, 0, {{Attribute::reorderable}}), 0xff), 0);
}

void check_descriptor(Prober& p, ir::Builder& b, ir::Instruction& access, const Path& path, size_t step_count) {
  const ir::Instruction& last = step_count == 0 ? *path.root : *path.steps[step_count - 1].deref;
  const passes::BoundDescriptor bound = passes::find_descriptor(b, *last.result(), p.layout);
  Site site{.extent = bound.binding->count,
            .subject = path.steps.empty() ? path.text : path.text.substr(0, path.steps[0].text_before),
            .binding = fmt::format("set {}, binding {}", bound.set, bound.binding->binding)};
  if (site.subject.empty()) site.subject = path.text;
  const auto as = [&](Kind kind) {
    site.kind = kind;
    return site;
  };

  Value* index = b.u32(0);
  bool is_marked = false;
  for (const Path::Step& step : std::span(path.steps).first(step_count)) {
    index = b.iadd(b.imul(index, step.deref->operand(0)->type().pointee->length), step.deref->operand(1));
    is_marked |=
        step.deref->attributes.has(Attribute::non_uniform) || p.facts.is_non_uniform(step.deref->location.word);
  }
  if (step_count != 0) p.probe_if(b, b.ule(site.extent, index), as(Kind::descriptor_index), {index});
  if (step_count != 0 && bound.variable_last != nullptr) {
    Value* is_unallocated = b.iand(b.ult(bound.variable_last, index), b.ult(index, site.extent));
    p.probe_if(b, is_unallocated, as(Kind::unwritten_descriptor), {index});
  }
  if (!index->constant() && !is_marked) p.probe(b, as(Kind::uniform_index), {index});

  if (p.robustness.null_descriptors) return;
  if (step_count == 0) site.extent = 0;
  if (!is_buffer(path.variable()->storage)) b.move_to(*access.region(), access.next());
  if (Value* unwritten = is_unwritten(b, access, bound)) {
    p.probe_if(b, unwritten, as(Kind::unwritten_descriptor), {bound.index});
  }
}

void check_image(Prober& p, ir::Builder& b, const ir::Instruction& instruction) {
  using abi::ImageDescriptor;
  const auto dimension = instruction.attributes.get<ir::Dimension>(Attribute::dimension);
  const Robustness& robust = p.robustness;
  if (dimension == ir::Dimension::subpass || (dimension == ir::Dimension::buffer ? robust.buffers : robust.images))
    return;
  const ir::ImageAccess access = ir::image_access(instruction);
  const auto field = [&](size_t offset) {
    return b.load_memory(kU32, access.image, offset, {{Attribute::reorderable}});
  };
  Value* level = access.lod != nullptr ? access.lod : b.u32(0);
  Value* sample = access.sample != nullptr ? access.sample : b.u32(0);

  ir::Values coordinates = b.components(access.coordinate);
  if (access.offset != nullptr) {
    const ir::Values offsets = b.components(access.offset);
    for (size_t axis = 0; axis < std::min(offsets.size(), coordinates.size()); ++axis) {
      coordinates[axis] = b.iadd(coordinates[axis], offsets[axis]);
    }
  }
  const bool has_layer = instruction.attributes.has(Attribute::arrayed) || dimension == ir::Dimension::cube;
  constexpr std::array kSizes = {offsetof(ImageDescriptor, width), offsetof(ImageDescriptor, height),
                                 offsetof(ImageDescriptor, depth)};
  const auto axes = static_cast<uint32_t>(std::min(coordinates.size(), kSizes.size()));
  Value* outside = b.boolean(false);
  for (uint32_t axis = 0; axis < axes; ++axis) {
    const bool is_layer = has_layer && axis + 1 == axes;
    Value* size = is_layer ? field(kSizes.back()) : b.umax(b.ushr(field(kSizes[axis]), level), 1);
    outside = b.ior(outside, b.ule(size, coordinates[axis]));
  }
  if (access.lod != nullptr && dimension != ir::Dimension::buffer) {
    outside = b.ior(outside, b.ule(field(offsetof(ImageDescriptor, level_count)), level));
  }
  if (access.sample != nullptr && instruction.attributes.has(Attribute::multisampled)) {
    outside = b.ior(outside, b.ule(field(offsetof(ImageDescriptor, sample_count)), sample));
  }
  coordinates.resize(kSizes.size(), b.u32(0));
  const bool reads = instruction.op() == Op::image_fetch || instruction.op() == Op::image_load;
  p.probe_if(b, outside,
             {.kind = Kind::image_bounds,
              .access = reads ? Access::load : Access::store,
              .extent = axes,
              .subject = p.facts.image_name(instruction.location.word)},
             {access.image, coordinates[0], coordinates[1], coordinates[2], level, sample});
}

}  // namespace

Value* any_not_finite(ir::Builder& b, Value* value) {
  return b.combine(Op::ior, b.inot(b.flt(b.fabs(value), std::numeric_limits<double>::infinity())));
}

void check_indices(Prober& p) {
  ir::rewrite(p.shader, [&](ir::Builder& b, const ir::Instruction& access) -> ir::Rewritten {
    for (size_t operand = 0; operand < reference_count(access); ++operand) check_path(p, b, access, operand);
    return nullptr;
  });
}

void check_finite(Prober& p) {
  ir::Builder start = p.at_start();
  ir::Variable& origin = start.local(kU32, "origin");
  start.store(origin, start.u32(0));
  ir::rewrite(p.shader, [&](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    if (may_leave_finite_numbers(instruction.op())) {
      b.move_to(*instruction.region(), instruction.next());
      Value* is_new = any_not_finite(b, instruction.result());
      for (Value* source : instruction.operands()) is_new = b.iand(is_new, b.inot(any_not_finite(b, source)));
      b.store(origin, b.select(is_new, p.add_site(b, {.kind = Kind::origin}), b.load(origin)));
      return nullptr;
    }
    Value* value = nullptr;
    Site site{.kind = Kind::not_finite};
    if (instruction.op() == Op::image_store) {
      value = ir::image_access(instruction).value;
      site.subject = p.facts.image_name(instruction.location.word);
    } else if (instruction.op() == Op::store_deref) {
      const Storage storage = instruction.operand(0)->type().storage;
      if (storage != Storage::output && storage != Storage::storage_buffer && storage != Storage::physical)
        return nullptr;
      value = instruction.operand(1);
      site.subject = p.facts.path_of(instruction).text;
    }
    if (value == nullptr || !value->type().is_float()) return nullptr;
    const ir::Values values = {b.load(origin), shown(b, site, value)};
    p.probe_if(b, any_not_finite(b, value), std::move(site), values);
    return nullptr;
  });
}

void check_descriptors(Prober& p) {
  // One check serves all later accesses through the same reference that it dominates.
  std::map<std::pair<const ir::Variable*, const Value*>, const ir::Region*> checked;
  ir::rewrite(p.shader, [&](ir::Builder& b, ir::Instruction& access) -> ir::Rewritten {
    if (reference_count(access) != 1) return nullptr;
    const Storage storage = access.operand(0)->type().storage;
    if (!is_buffer(storage) && storage != Storage::resource) return nullptr;
    const Path path = p.facts.path_of(access);
    if (path.root == nullptr) return nullptr;
    const size_t step_count = descriptor_steps(path);
    const ir::Region*& region =
        checked[{path.variable(), step_count != 0 ? path.steps[step_count - 1].deref->result() : nullptr}];
    if (region != nullptr && region->encloses(*access.region())) return nullptr;
    region = access.region();
    check_descriptor(p, b, access, path, step_count);
    return nullptr;
  });
}

void check_images(Prober& p) {
  ir::rewrite(p.shader, [&](ir::Builder& b, const ir::Instruction& instruction) -> ir::Rewritten {
    const Op op = instruction.op();
    if (op == Op::image_fetch || op == Op::image_load || op == Op::image_store || op == Op::image_atomic) {
      check_image(p, b, instruction);
    }
    return nullptr;
  });
}

}  // namespace tachylite::probes
