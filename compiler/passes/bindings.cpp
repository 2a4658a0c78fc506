#include "compiler/passes/bindings.h"

#include "base/error.h"
#include "compiler/passes/derefs.h"
#include "hw/abi/image_descriptor.h"
#include "hw/abi/opencl.h"
#include "hw/abi/variable_count.h"

namespace tachylite::passes {
namespace {

using Form = ir::DataType::Form;
using ir::Attribute;

bool fits(VkDescriptorType type, ir::Storage storage, Form form) {
  if (type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) return form == Form::acceleration_structure;
  if (form == Form::acceleration_structure) return type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
  switch (type) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return storage != ir::Storage::resource;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return storage == ir::Storage::uniform_buffer;
    case VK_DESCRIPTOR_TYPE_SAMPLER: return form == Form::sampler;
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return form >= Form::image;
    // Compilers declare a uniform texel buffer as a sampled image, and never use its sampler.
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE: return form == Form::image || form == Form::sampled_image;
    case VK_DESCRIPTOR_TYPE_MUTABLE_EXT: return true;
    default: return form == Form::image;
  }
}

}  // namespace

abi::ResourceLayout make_up_layout(const ir::Shader& shader) {
  if (shader.info.opencl) return abi::kernel_set_layout();
  constexpr uint32_t kBindingBytes = 1U << 16;
  constexpr uint32_t kImageBytes = sizeof(abi::ImageDescriptor);
  abi::ResourceLayout layout;
  for (const ir::Variable* variable : shader.variables) {
    const uint32_t set = variable->attributes.get(Attribute::set);
    const uint32_t binding = variable->attributes.get(Attribute::binding);
    const bool is_buffer =
        variable->storage == ir::Storage::uniform_buffer || variable->storage == ir::Storage::storage_buffer;
    if ((!is_buffer && variable->storage != ir::Storage::resource) || set >= layout.sets.size()) continue;
    const uint32_t stride = is_buffer ? sizeof(abi::BufferDescriptor) : kImageBytes + sizeof(abi::SamplerDescriptor);
    const ir::DataType* element = variable->type;
    while (element->element != nullptr) element = element->element;
    const VkDescriptorType resource_type = element->form == Form::acceleration_structure
                                               ? VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR
                                               : VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    layout.sets[set].push_back({.binding = binding,
                                .type = is_buffer ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : resource_type,
                                .count = kBindingBytes / stride,
                                .offset_bytes = binding * kBindingBytes,
                                .stride_bytes = stride,
                                .sampler_offset_bytes = is_buffer ? 0 : kImageBytes});
  }
  return layout;
}

BoundDescriptor find_descriptor(ir::Builder& b, const ir::Value& ref, const abi::ResourceLayout& layout) {
  const std::vector<ir::Instruction*> path = deref_path(ref);
  if (path.empty()) fail("an image, a sampler or an array of buffers is reached through a variable pointer");
  const ir::Variable& variable = *path.front()->variable;
  const uint32_t set = variable.attributes.get(Attribute::set);
  const uint32_t number = variable.attributes.get(Attribute::binding);
  const abi::BindingLayout* binding = layout.find(set, number);
  if (binding == nullptr || binding->count == 0) {
    fail("the shader uses '{}' at set {} binding {}, which the pipeline layout lacks", variable.name, set, number);
  }
  if (!fits(binding->type, variable.storage, ref.type().pointee->form)) {
    fail("'{}' at set {} binding {} does not fit its descriptor type, {}", variable.name, set, number,
         static_cast<int>(binding->type));
  }

  ir::Value* index = nullptr;
  for (const ir::Instruction* step : std::span(path).subspan(1)) {
    if (step->op() != ir::Op::deref_array) fail("'{}' is a structure of images or samplers", variable.name);
    const uint32_t length = step->operand(0)->type().pointee->length;
    index = index == nullptr ? step->operand(1) : b.iadd(b.imul(index, length), step->operand(1));
  }
  if (!abi::has_variable_count(layout.sets[set], *binding)) {
    return {set, binding, index == nullptr ? b.u32(0) : b.umin(index, binding->count - 1)};
  }
  ir::Value* last = b.load_invariant(ir::kU32, set_address(b, set), 0);
  return {set, binding, index == nullptr ? b.u32(0) : b.umin(index, last), last};
}

ir::Value* set_address(ir::Builder& b, uint32_t set) {
  if (set >= abi::kMaxDescriptorSets) fail("there is no descriptor set {}", set);
  return b.load_invariant(ir::kU64, b.kernel_argument(ir::KernelArgument::resources),
                          offsetof(abi::ShaderResources, sets) + set * sizeof(uint64_t));
}

}  // namespace tachylite::passes
