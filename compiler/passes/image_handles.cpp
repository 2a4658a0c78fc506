// A handle is first a `descriptor`, whose set and offset `lower_images` can read, and only then an address.
#include "compiler/ir/rewrite.h"
#include "compiler/passes/bindings.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using Form = ir::DataType::Form;
using ir::Attribute;
using ir::Op;

ir::Value* load_handle(ir::Builder& b, const ir::Value& ref, const abi::ResourceLayout& layout) {
  const BoundDescriptor bound = find_descriptor(b, ref, layout);
  ir::Value* bytes = b.imul(bound.index, bound.binding->stride_bytes);
  const auto descriptor = [&](uint32_t extra_bytes) {
    const uint32_t offset = bound.binding->offset_bytes + extra_bytes;
    return b.value(Op::descriptor, ir::kU64, {bytes}, {{Attribute::set, bound.set}, {Attribute::offset, offset}});
  };
  const uint32_t sampler_bytes = bound.binding->sampler_offset_bytes;
  const Form form = ref.type().pointee->form;
  if (form == Form::acceleration_structure) {
    ir::Value* set = set_address(b, bound.set);
    return b.load_invariant(ir::kU64, set, b.iadd(bytes, bound.binding->offset_bytes));
  }
  if (form == Form::sampled_image) return b.vec({descriptor(0), descriptor(sampler_bytes)});
  return descriptor(form == Form::sampler ? sampler_bytes : 0);
}

}  // namespace

bool lower_image_handles(ir::Shader& shader, const abi::ResourceLayout* layout) {
  if (layout == nullptr) {
    const abi::ResourceLayout made_up = make_up_layout(shader);
    return lower_image_handles(shader, &made_up);
  }
  const bool progress = ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& load) -> ir::Value* {
    if (load.op() != Op::load_deref || load.operand(0)->type().storage != ir::Storage::resource) return nullptr;
    return load_handle(b, *load.operand(0), *layout);
  });
  if (!progress) return false;
  remove_unused_derefs(shader);
  remove_unnamed_variables(shader, {ir::Storage::resource});
  return true;
}

bool lower_descriptors(ir::Shader& shader) {
  return ir::rewrite(shader, [](ir::Builder& b, const ir::Instruction& descriptor) -> ir::Value* {
    if (descriptor.op() != Op::descriptor) return nullptr;
    ir::Value* set = set_address(b, descriptor.attributes.get(Attribute::set));
    ir::Value* offset = b.iadd(descriptor.operand(0), descriptor.attributes.get(Attribute::offset));
    return b.iadd(set, b.u2u(offset, ir::kU64));
  });
}

}  // namespace tachylite::passes
