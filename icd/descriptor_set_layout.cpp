#include "icd/descriptor_set_layout.h"

#include <cstring>

#include "base/bits.h"
#include "hw/abi/ray.h"
#include "hw/abi/variable_count.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/limits.h"
#include "icd/sampler.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

/// Shaders find descriptors by 31-bit offsets.
constexpr uint64_t kMaxSetBytes = (uint64_t{1} << 31) - abi::kVariableCountHeaderBytes;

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

/// Empty unless the type has samplers, as the pointer is otherwise ignored.
std::span<const VkSampler> immutable_samplers_of(const VkDescriptorSetLayoutBinding& info) {
  const bool has_samplers = info.descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ||
                            info.descriptorType == VK_DESCRIPTOR_TYPE_SAMPLER;
  if (!has_samplers || info.pImmutableSamplers == nullptr) return {};
  return {info.pImmutableSamplers, info.descriptorCount};
}

uint32_t part_count(const VkDescriptorSetLayoutBinding& info) {
  uint32_t count = 1;
  if (info.descriptorType != VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) return count;
  for (VkSampler sampler : immutable_samplers_of(info)) {
    if (const auto& conversion = from_handle(sampler)->conversion()) {
      count = std::max<uint32_t>(count, conversion->part_count);
    }
  }
  return count;
}

uint32_t stride_bytes(const VkDescriptorSetLayoutBinding& info) {
  return descriptor_bytes(info.descriptorType) * part_count(info);
}

uint64_t binding_bytes(uint32_t stride_bytes, uint32_t count) {
  return align_up(uint64_t{count} * stride_bytes, kDescriptorAlignmentBytes);
}

uint64_t set_bytes(const VkDescriptorSetLayoutCreateInfo& info) {
  uint64_t size_bytes = 0;
  for (const auto& binding : bindings_of(info))
    size_bytes += binding_bytes(stride_bytes(binding), binding.descriptorCount);
  return size_bytes;
}

SetLayout::Binding describe(const VkDescriptorSetLayoutBinding& info) {
  const bool combined = info.descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ||
                        info.descriptorType == VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
  SetLayout::Binding binding = {{.binding = info.binding,
                                 .type = info.descriptorType,
                                 .count = info.descriptorCount,
                                 .stride_bytes = stride_bytes(info),
                                 .sampler_offset_bytes = combined ? uint32_t{sizeof(abi::ImageDescriptor)} : 0},
                                part_count(info)};
  for (VkSampler sampler : immutable_samplers_of(info)) {
    for (uint32_t part = 0; part < binding.part_count; ++part) {
      binding.immutable_samplers.push_back(from_handle(sampler)->descriptor(part));
    }
  }
  return binding;
}

}  // namespace

uint32_t descriptor_bytes(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return sizeof(abi::SamplerDescriptor);
    // A mutable descriptor has room for any other.
    case VK_DESCRIPTOR_TYPE_MUTABLE_EXT:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return sizeof(abi::CombinedDescriptor);
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return sizeof(abi::ImageDescriptor);
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return sizeof(abi::BufferDescriptor);
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR: return abi::kAccelerationStructureDescriptorBytes;
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: return 1;
    default: fail("descriptors of VkDescriptorType {} are not supported", static_cast<int>(type));
  }
}

SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo& info)
    : has_variable_count_(find_variable_binding(info) != nullptr) {
  if (set_bytes(info) > kMaxSetBytes) {
    throw VulkanError(VK_ERROR_OUT_OF_DEVICE_MEMORY,
                      fmt::format("a descriptor set may have at most {} bytes", kMaxSetBytes));
  }
  std::vector<VkDescriptorSetLayoutBinding> sorted(info.pBindings, info.pBindings + info.bindingCount);
  std::ranges::sort(sorted, {}, &VkDescriptorSetLayoutBinding::binding);

  uint32_t offset_bytes = has_variable_count_ ? abi::kVariableCountHeaderBytes : 0;
  for (const VkDescriptorSetLayoutBinding& given : sorted) {
    Binding& binding = bindings_.emplace_back(describe(given));
    binding.offset_bytes = offset_bytes;
    for (uint32_t place = offset_bytes; VkSampler sampler : immutable_samplers_of(given)) {
      if (const auto& conversion = from_handle(sampler)->conversion()) conversions_.push_back({place, *conversion});
      place += binding.stride_bytes;
    }
    offset_bytes += binding_bytes(binding.stride_bytes, binding.count);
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
  const uint32_t count = has_variable_count_ ? std::min(std::max(variable_count, 1U), last.count) : last.count;
  return last.offset_bytes + binding_bytes(last.stride_bytes, count);
}

void SetLayout::initialize(std::span<std::byte> set) const {
  if (has_variable_count_) {
    const Binding& binding = bindings_.back();
    const auto room = static_cast<uint32_t>((set.size() - binding.offset_bytes) / binding.stride_bytes);
    const uint32_t last = std::min(room, binding.count) - 1;
    std::memcpy(set.data(), &last, sizeof last);
  }
  for (const Binding& binding : bindings_) {
    size_t offset_bytes = binding.offset_bytes + binding.sampler_offset_bytes;
    for (const abi::SamplerDescriptor& sampler : binding.immutable_samplers) {
      if (offset_bytes + sizeof sampler > set.size()) break;
      std::memcpy(&set[offset_bytes], &sampler, sizeof sampler);
      offset_bytes += binding.stride_bytes / binding.part_count;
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
  out->supported = set_bytes(*info) <= kMaxSetBytes ? VK_TRUE : VK_FALSE;
  auto* variable = find_in_chain<VkDescriptorSetVariableDescriptorCountLayoutSupport>(out->pNext);
  if (variable == nullptr) return;
  variable->maxVariableDescriptorCount = 0;
  const VkDescriptorSetLayoutBinding* binding = find_variable_binding(*info);
  if (binding == nullptr || out->supported == VK_FALSE) return;

  const VkDescriptorType type = binding->descriptorType;
  const uint64_t room_bytes =
      kMaxSetBytes - (set_bytes(*info) - binding_bytes(stride_bytes(*binding), binding->descriptorCount));
  const uint64_t limit = type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? kMaxInlineUniformBlockBytes : UINT32_MAX;
  variable->maxVariableDescriptorCount = std::min(room_bytes / stride_bytes(*binding), limit);
}

}  // namespace tachylite::icd
