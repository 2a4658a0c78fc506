#include "hw/abi/opencl.h"

namespace tachylite::abi {

ResourceLayout kernel_set_layout() {
  ResourceLayout layout;
  std::vector<BindingLayout>& set = layout.sets.front();
  set = {
      {kWorkPropertiesBinding, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, sizeof(WorkProperties),
       offsetof(KernelSet, work)},
      {kKernelValuesBinding, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, kMaxKernelValueBytes,
       offsetof(KernelSet, values)},
  };
  constexpr uint32_t kFirstBytes = offsetof(KernelSet, buffers);
  constexpr uint32_t kStrideBytes = sizeof(BufferDescriptor);
  for (uint32_t index = 0; index < kMaxKernelArguments; ++index) {
    set.push_back({kFirstKernelBufferBinding + index, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                   kFirstBytes + index * kStrideBytes, kStrideBytes});
  }
  set.push_back({kPrintBinding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, offsetof(KernelSet, print_buffer), kStrideBytes});
  return layout;
}

}  // namespace tachylite::abi
