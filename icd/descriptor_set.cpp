#include "icd/descriptor_set.h"

#include <cstring>

#include "base/error.h"
#include "icd/acceleration_structure.h"
#include "icd/buffer.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/image.h"
#include "icd/limits.h"
#include "icd/sampler.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

/// Walks over descriptors. An update that passes the end of a binding goes on in the next.
class Cursor {
 public:
  struct Slot {
    const SetLayout::Binding& binding;
    std::byte* memory;
  };

  Cursor(const Descriptors& set, uint32_t binding, uint32_t element)
      : bindings_(set.layout.bindings_from(binding)), memory_(set.memory), first_binding_(binding), element_(element) {}

  Slot next() {
    while (!bindings_.empty() && element_ >= bindings_.front().count) {
      element_ -= bindings_.front().count;
      bindings_ = bindings_.subspan(1);
    }
    if (!bindings_.empty()) {
      const SetLayout::Binding& binding = bindings_.front();
      const size_t offset_bytes = binding.offset_bytes + size_t{element_++} * binding.stride_bytes;
      if (offset_bytes + binding.stride_bytes <= memory_.size()) return {binding, &memory_[offset_bytes]};
    }
    fail("an update from binding {} on names a descriptor that the set does not have", first_binding_);
  }

 private:
  std::span<const SetLayout::Binding> bindings_;
  std::span<std::byte> memory_;
  uint32_t first_binding_;
  uint32_t element_;
};

/// A template's data need not be aligned.
template <typename T>
T load(const std::byte* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <typename T>
void store(std::byte* target, const T& value) {
  std::memcpy(target, &value, sizeof value);
}

/// A null handle gives a null descriptor.
template <typename Handle, typename... Part>
void store_descriptor(std::byte* target, Handle handle, Part... part) {
  using Descriptor = std::remove_cvref_t<decltype(from_handle(handle)->descriptor())>;
  if (handle == VK_NULL_HANDLE) {
    std::memset(target, 0, sizeof(Descriptor));
  } else {
    store(target, from_handle(handle)->descriptor(part...));
  }
}

abi::BufferDescriptor describe(const VkDescriptorBufferInfo& info) {
  const Buffer* buffer = from_handle(info.buffer);
  if (buffer == nullptr) return {};
  const uint64_t size_bytes = std::min<uint64_t>(buffer->size_bytes(info.offset, info.range), kMaxBufferRangeBytes);
  return {buffer->address(info.offset), static_cast<uint32_t>(size_bytes)};
}

void write_one(const Cursor::Slot& slot, VkDescriptorType type, const std::byte* source) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK: *slot.memory = *source; break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
      store(slot.memory, describe(load<VkDescriptorBufferInfo>(source)));
      break;
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: store_descriptor(slot.memory, load<VkBufferView>(source)); break;
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
      store_descriptor(slot.memory, load<VkAccelerationStructureKHR>(source));
      break;
    default: {
      // The handles that a type does not use may be anything.
      const auto info = load<VkDescriptorImageInfo>(source);
      const bool has_sampler = type == VK_DESCRIPTOR_TYPE_SAMPLER || type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
      for (uint32_t part = 0; part < slot.binding.part_count && type != VK_DESCRIPTOR_TYPE_SAMPLER; ++part) {
        store_descriptor(slot.memory + part * sizeof(abi::CombinedDescriptor), info.imageView, part);
      }
      if (has_sampler && slot.binding.immutable_samplers.empty()) {
        store_descriptor(slot.memory + slot.binding.sampler_offset_bytes, info.sampler);
      }
    }
  }
}

void check_type(const SetLayout::Binding& binding, VkDescriptorType type) {
  if (binding.type == type || binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT) return;
  fail("binding {} holds descriptors of VkDescriptorType {}, and is updated with type {}", binding.binding,
       static_cast<int>(binding.type), static_cast<int>(type));
}

void copy_one(const Cursor::Slot& from, const Cursor::Slot& to) {
  // A mutable descriptor holds whatever the other side does.
  const VkDescriptorType type =
      from.binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT ? to.binding.type : from.binding.type;
  check_type(to.binding, type);
  const bool keeps_sampler = !to.binding.immutable_samplers.empty();
  if (type == VK_DESCRIPTOR_TYPE_SAMPLER) {
    if (keeps_sampler) return;
    std::memmove(to.memory + to.binding.sampler_offset_bytes, from.memory + from.binding.sampler_offset_bytes,
                 sizeof(abi::SamplerDescriptor));
    return;
  }
  const size_t part_bytes = descriptor_bytes(type);
  for (size_t part = 0; part < std::min(from.binding.part_count, to.binding.part_count); ++part) {
    std::memmove(to.memory + part * part_bytes, from.memory + part * part_bytes,
                 keeps_sampler ? to.binding.sampler_offset_bytes : part_bytes);
  }
}

/// The array that a write takes its descriptors from, and its stride.
std::pair<const void*, size_t> source_of(const VkWriteDescriptorSet& write) {
  switch (write.descriptorType) {
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
      return {find_in_chain<VkWriteDescriptorSetInlineUniformBlock>(write.pNext)->pData, 1};
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return {write.pBufferInfo, sizeof(VkDescriptorBufferInfo)};
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return {write.pTexelBufferView, sizeof(VkBufferView)};
    case VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR:
      return {find_in_chain<VkWriteDescriptorSetAccelerationStructureKHR>(write.pNext)->pAccelerationStructures,
              sizeof(VkAccelerationStructureKHR)};
    default: return {write.pImageInfo, sizeof(VkDescriptorImageInfo)};
  }
}

}  // namespace

void Descriptors::write(const VkDescriptorUpdateTemplateEntry& entry, const void* data) const {
  const size_t stride_bytes = entry.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK ? 1 : entry.stride;
  Cursor cursor(*this, entry.dstBinding, entry.dstArrayElement);
  for (size_t index = 0; index < entry.descriptorCount; ++index) {
    const Cursor::Slot slot = cursor.next();
    check_type(slot.binding, entry.descriptorType);
    write_one(slot, entry.descriptorType, static_cast<const std::byte*>(data) + entry.offset + index * stride_bytes);
  }
}

void Descriptors::write(const VkWriteDescriptorSet& write) const {
  const auto [data, stride_bytes] = source_of(write);
  this->write({write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType, 0, stride_bytes},
              data);
}

void Descriptors::copy_from(const Descriptors& source, const VkCopyDescriptorSet& copy) const {
  Cursor reader(source, copy.srcBinding, copy.srcArrayElement);
  Cursor writer(*this, copy.dstBinding, copy.dstArrayElement);
  for (uint32_t index = 0; index < copy.descriptorCount; ++index) {
    const Cursor::Slot from = reader.next();
    copy_one(from, writer.next());
  }
}

DescriptorSet::DescriptorSet(std::shared_ptr<const SetLayout> layout, std::span<std::byte> memory)
    : layout_(std::move(layout)), memory_(memory) {
  std::ranges::fill(memory_, std::byte{0});
  layout_->initialize(memory_);
}

void api::UpdateDescriptorSets(Device&, uint32_t write_count, const VkWriteDescriptorSet* writes, uint32_t copy_count,
                               const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& write : std::span(writes, write_count)) {
    from_handle(write.dstSet)->descriptors().write(write);
  }
  for (const VkCopyDescriptorSet& copy : std::span(copies, copy_count)) {
    from_handle(copy.dstSet)->descriptors().copy_from(from_handle(copy.srcSet)->descriptors(), copy);
  }
}

VkResult api::CreateDescriptorUpdateTemplate(Device& device, const VkDescriptorUpdateTemplateCreateInfo* info,
                                             const VkAllocationCallbacks* callbacks, VkDescriptorUpdateTemplate* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyDescriptorUpdateTemplate(Device& device, DescriptorUpdateTemplate* update,
                                          const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, update);
}

void api::UpdateDescriptorSetWithTemplate(Device&, DescriptorSet* set, DescriptorUpdateTemplate* update,
                                          const void* data) {
  update->apply(set->descriptors(), data);
}

}  // namespace tachylite::icd
