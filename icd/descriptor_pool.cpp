#include <optional>

#include "base/bits.h"
#include "hw/abi/variable_count.h"
#include "icd/descriptor_set.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/limits.h"
#include "icd/pool.h"
#include "icd/structures.h"
#include "runtime/range_allocator.h"

namespace tachylite::icd {
namespace {

/// Enough however the descriptors are spread over bindings, each of which is padded.
uint64_t pool_bytes(const VkDescriptorPoolCreateInfo& info) {
  uint64_t size_bytes = kDescriptorAlignmentBytes;
  uint32_t largest_bytes = kDescriptorAlignmentBytes;
  for (const VkDescriptorPoolSize& size : std::span(info.pPoolSizes, info.poolSizeCount)) {
    // An inline uniform block has at least four bytes.
    const uint32_t padded_bytes = size.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK
                                      ? kDescriptorAlignmentBytes / 4
                                      : align_up(descriptor_bytes(size.type), kDescriptorAlignmentBytes);
    size_bytes += uint64_t{size.descriptorCount} * padded_bytes;
    largest_bytes = std::max(largest_bytes, padded_bytes);
  }
  // A set with a variable count has its header and one element, even if that count is zero.
  return size_bytes +
         uint64_t{std::min(info.maxSets, kMaxDescriptors)} * (abi::kVariableCountHeaderBytes + largest_bytes);
}

}  // namespace

/// Its sets lie in one block, where shaders read them.
class DescriptorPool : public Object {
 public:
  DescriptorPool(Device& device, const VkDescriptorPoolCreateInfo& info, const Allocator& allocator)
      : memory_(device.allocate_descriptors(pool_bytes(info))),
        max_sets_(info.maxSets),
        frees_sets_((info.flags & VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT) != 0),
        sets_(allocator) {}

  DescriptorSet* allocate(const std::shared_ptr<const SetLayout>& layout, uint32_t variable_count) {
    if (sets_.size() == max_sets_) throw VulkanError(VK_ERROR_OUT_OF_POOL_MEMORY);
    const std::span<std::byte> memory = take(layout->size_bytes(variable_count));
    try {
      return sets_.create(layout, memory);
    } catch (...) {
      give_back(memory);
      throw;
    }
  }

  void free(DescriptorSet* set) {
    give_back(set->descriptors().memory);
    sets_.destroy(set);
  }

  void reset() {
    sets_.clear();
    ranges_.reset();
    used_bytes_ = 0;
  }

 private:
  std::span<std::byte> take(uint64_t size_bytes) {
    if (size_bytes > memory_.size_bytes() - used_bytes_) throw VulkanError(VK_ERROR_OUT_OF_POOL_MEMORY);
    std::optional<uint64_t> address = memory_.address() + used_bytes_;
    if (frees_sets_ && size_bytes != 0) {
      if (!ranges_) ranges_.emplace(runtime::RangeAllocator::Range{memory_.address(), memory_.size_bytes()});
      address = ranges_->allocate(size_bytes, kDescriptorAlignmentBytes);
      if (!address) throw VulkanError(VK_ERROR_FRAGMENTED_POOL);
    }
    used_bytes_ += size_bytes;
    return {pointer_to<std::byte>(*address), size_bytes};
  }

  /// A pool that does not free sets is a stack, and takes back only the latest.
  void give_back(std::span<std::byte> memory) {
    if (frees_sets_ && !memory.empty()) ranges_->free(address_of(memory.data()));
    used_bytes_ -= memory.size();
  }

  runtime::Heap::Block memory_;
  uint32_t max_sets_;
  bool frees_sets_;
  uint64_t used_bytes_ = 0;
  std::optional<runtime::RangeAllocator> ranges_;
  Pool<DescriptorSet> sets_;
};

VkResult api::CreateDescriptorPool(Device& device, const VkDescriptorPoolCreateInfo* info,
                                   const VkAllocationCallbacks* callbacks, VkDescriptorPool* out) {
  return create_object(device, callbacks, out, device, *info, device.allocator().overridden_by(callbacks));
}

void api::DestroyDescriptorPool(Device& device, DescriptorPool* pool, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, pool);
}

VkResult api::ResetDescriptorPool(Device&, DescriptorPool* pool, VkDescriptorPoolResetFlags) {
  pool->reset();
  return VK_SUCCESS;
}

VkResult api::AllocateDescriptorSets(Device&, const VkDescriptorSetAllocateInfo* info, VkDescriptorSet* out) {
  DescriptorPool& pool = *from_handle(info->descriptorPool);
  const auto* counts = find_in_chain<VkDescriptorSetVariableDescriptorCountAllocateInfo>(info->pNext);
  const auto allocate = [&](size_t index) {
    const bool has_count = counts != nullptr && index < counts->descriptorSetCount;
    return pool.allocate(from_handle(info->pSetLayouts[index])->layout(),
                         has_count ? counts->pDescriptorCounts[index] : 0);
  };
  return allocate_all(std::span(out, info->descriptorSetCount), allocate, [&](DescriptorSet* set) { pool.free(set); });
}

VkResult api::FreeDescriptorSets(Device&, DescriptorPool* pool, uint32_t count, const VkDescriptorSet* sets) {
  for (VkDescriptorSet set : std::span(sets, count)) {
    if (set != VK_NULL_HANDLE) pool->free(from_handle(set));
  }
  return VK_SUCCESS;
}

}  // namespace tachylite::icd
