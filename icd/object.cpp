#include "icd/object.h"

namespace tachylite::icd {

void* Allocator::allocate(size_t size_bytes, VkSystemAllocationScope scope) const {
  if (callbacks_.pfnAllocation == nullptr) return ::operator new(size_bytes);
  void* memory = callbacks_.pfnAllocation(callbacks_.pUserData, size_bytes, kAlignment, scope);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void Allocator::free(void* memory) const {
  if (callbacks_.pfnAllocation == nullptr) {
    ::operator delete(memory);
  } else {
    callbacks_.pfnFree(callbacks_.pUserData, memory);
  }
}

}  // namespace tachylite::icd
