#include "icd/descriptor_set_layout.h"

#include <cstring>

#include "base/bits.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/limits.h"
#include "icd/sampler.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

/// Shaders find descriptors by 31-bit offsets.
constexpr uint64_t kMaxSetBytes = uint64_t{1} << 31;

bool is_dynamic(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

std::span<const VkDescriptorSetLayoutBinding> bindings_of(const VkDescriptorSetLayoutCreateInfo& info) {
  return {info.pBindings, info.bindingCount};
}

/// Null if no binding has a variable count.
const VkDescriptorSetLayoutBinding* find_variable_binding(const VkDescriptorSetLayoutCreateInfo& info) {
  const auto* flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(info.pNext);
  for (uint32_t index = 0; flags != nullptr && index < flags->bindingCount; ++index) {
    if ((flags->pBindingFlags[index] & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0) {
      return &info.pBindings[index];
    }
  }
  return nullptr;
}

uint64_t binding_bytes(VkDescriptorType type, uint32_t count) {
  return align_up(uint64_t{count} * descriptor_bytes(type), kDescriptorAlignmentBytes);
}

uint64_t set_bytes(const VkDescriptorSetLayoutCreateInfo& info) {
  uint64_t size_bytes = 0;
  for (const auto& binding : bindings_of(info))
    size_bytes += binding_bytes(binding.descriptorType, binding.descriptorCount);
  return size_bytes;
}

bool fits(const VkDescriptorSetLayoutCreateInfo& info) {
  uint64_t dynamic_count = 0;
  for (const auto& binding : bindings_of(info)) {
    if (is_dynamic(binding.descriptorType)) dynamic_count += binding.descriptorCount;
  }
  return set_bytes(info) <= kMaxSetBytes && dynamic_count <= abi::kMaxDynamicBuffers;
}

SetLayout::Binding describe(const VkDescriptorSetLayoutBinding& info) {
  const bool combined = info.descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  SetLayout::Binding binding = {{.binding = info.binding,
                                 .type = info.descriptorType,
                                 .count = info.descriptorCount,
                                 .stride_bytes = descriptor_bytes(info.descriptorType),
                                 .sampler_offset_bytes = combined ? uint32_t{sizeof(abi::ImageDescriptor)} : 0}};
  if ((combined || info.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER) && info.pImmutableSamplers != nullptr) {
    for (VkSampler sampler : std::span(info.pImmutableSamplers, info.descriptorCount)) {
      binding.immutable_samplers.push_back(from_handle(sampler)->descriptor());
    }
  }
  return binding;
}

}  // namespace

uint32_t descriptor_bytes(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return sizeof(abi::SamplerDescriptor);
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
      return sizeof(abi::ImageDescriptor) + sizeof(abi::SamplerDescriptor);
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return sizeof(abi::ImageDescriptor);
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return sizeof(abi::BufferDescriptor);
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return 1;
    default: fail("descriptors of VkDescriptorType {} are not supported", static_cast<int>(type));
  }
}

SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo& info)
    : has_variable_count_(find_variable_binding(info) != nullptr) {
  if (!fits(info)) {
    throw VulkanError(VK_ERROR_OUT_OF_DEVICE_MEMORY,
                      fmt::format("a descriptor set may have at most {} bytes and {} dynamic buffers", kMaxSetBytes,
                                  abi::kMaxDynamicBuffers));
  }
  for (const auto& binding : bindings_of(info)) bindings_.push_back(describe(binding));
  std::ranges::sort(bindings_, {}, &Binding::binding);

  uint32_t offset_bytes = 0;
  for (Binding& binding : bindings_) {
    binding.offset_bytes = offset_bytes;
    offset_bytes += binding_bytes(binding.type, binding.count);
    if (!is_dynamic(binding.type)) continue;
    binding.dynamic_index = dynamic_buffers_.size();
    for (uint32_t element = 0; element < binding.count; ++element) {
      dynamic_buffers_.push_back(binding.offset_bytes + element * binding.stride_bytes);
    }
  }
}

std::span<const SetLayout::Binding> SetLayout::bindings_from(uint32_t number) const {
  const auto found = std::ranges::lower_bound(bindings_, number, {}, &Binding::binding);
  if (found == bindings_.end() || found->binding != number) return {};
  return {found, bindings_.end()};
}

uint32_t SetLayout::size_bytes(uint32_t variable_count) const {
  if (bindings_.empty()) return 0;
  const Binding& last = bindings_.back();
  return last.offset_bytes +
         binding_bytes(last.type, has_variable_count_ ? std::min(variable_count, last.count) : last.count);
}

void SetLayout::write_immutable_samplers(std::span<std::byte> set) const {
  for (const Binding& binding : bindings_) {
    size_t offset_bytes = binding.offset_bytes + binding.sampler_offset_bytes;
    for (const abi::SamplerDescriptor& sampler : binding.immutable_samplers) {
      if (offset_bytes + sizeof sampler > set.size()) break;
      std::memcpy(&set[offset_bytes], &sampler, sizeof sampler);
      offset_bytes += binding.stride_bytes;
    }
  }
}

VkResult api::CreateDescriptorSetLayout(Device& device, const VkDescriptorSetLayoutCreateInfo* info,
                                        const VkAllocationCallbacks* callbacks, VkDescriptorSetLayout* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyDescriptorSetLayout(Device& device, DescriptorSetLayout* layout,
                                     const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, layout);
}

void api::GetDescriptorSetLayoutSupport(Device&, const VkDescriptorSetLayoutCreateInfo* info,
                                        VkDescriptorSetLayoutSupport* out) {
  out->supported = fits(*info) ? VK_TRUE : VK_FALSE;
  auto* variable = find_in_chain<VkDescriptorSetVariableDescriptorCountLayoutSupport>(out->pNext);
  if (variable == nullptr) return;
  variable->maxVariableDescriptorCount = 0;
  const VkDescriptorSetLayoutBinding* binding = find_variable_binding(*info);
  if (binding == nullptr || out->supported == VK_FALSE) return;

  const VkDescriptorType type = binding->descriptorType;
  const uint64_t room_bytes = kMaxSetBytes - (set_bytes(*info) - binding_bytes(type, binding->descriptorCount));
  const uint64_t limit = type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? kMaxInlineUniformBlockBytes : UINT32_MAX;
  variable->maxVariableDescriptorCount = std::min(room_bytes / descriptor_bytes(type), limit);
}

}  // namespace tachylite::icd
