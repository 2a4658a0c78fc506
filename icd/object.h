// What every Vulkan object has, and how objects are made in the application's memory.
#pragma once

#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "icd/handles.h"

namespace tachylite::icd {

/// A handle is the address of its object, and the loader keeps its dispatch table in a dispatchable object's first
/// word. So an object's class has this as its first base, and no virtual functions.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  /// Values by the id of their VkPrivateDataSlot. The device's private-data mutex guards them.
  using PrivateData = std::vector<std::pair<uint64_t, uint64_t>>;
  std::unique_ptr<PrivateData>& private_data() { return private_data_; }

 private:
  static constexpr uintptr_t kLoaderMagic = 0x01CDC0DE;

  [[maybe_unused]] uintptr_t loader_data_ = kLoaderMagic;
  std::unique_ptr<PrivateData> private_data_;
};

/// The application's allocation callbacks, or the C++ heap. Use it only on the thread that called the entry point.
class Allocator {
 public:
  /// Those callbacks where they are given, and otherwise these.
  Allocator overridden_by(const VkAllocationCallbacks* callbacks) const {
    Allocator result = *this;
    if (callbacks != nullptr) result.callbacks_ = *callbacks;
    return result;
  }

  template <typename T, typename... Args>
  T* create(VkSystemAllocationScope scope, Args&&... args) const {
    static_assert(std::is_base_of_v<Object, T> && !std::is_polymorphic_v<T> && alignof(T) <= kAlignment);
    void* memory = allocate(sizeof(T), scope);
    try {
      return new (memory) T(std::forward<Args>(args)...);
    } catch (...) {
      free(memory);
      throw;
    }
  }

  /// Accepts null.
  template <typename T>
  void destroy(T* object) const {
    if (object == nullptr) return;
    object->~T();
    free(object);
  }

 private:
  static constexpr size_t kAlignment = 16;

  /// Throws std::bad_alloc.
  void* allocate(size_t size_bytes, VkSystemAllocationScope scope) const;
  void free(void* memory) const;

  VkAllocationCallbacks callbacks_{};
};

/// The whole of most vkCreate* commands. `parent` is an instance or a device.
template <typename Parent, typename Handle, typename... Args>
VkResult create_object(const Parent& parent, const VkAllocationCallbacks* callbacks, Handle* out, Args&&... args) {
  using T = std::remove_pointer_t<decltype(from_handle(*out))>;
  const Allocator allocator = parent.allocator().overridden_by(callbacks);
  *out = to_handle(allocator.create<T>(VK_SYSTEM_ALLOCATION_SCOPE_OBJECT, std::forward<Args>(args)...));
  return VK_SUCCESS;
}

template <typename Parent, typename T>
void destroy_object(const Parent& parent, const VkAllocationCallbacks* callbacks, T* object) {
  parent.allocator().overridden_by(callbacks).destroy(object);
}

}  // namespace tachylite::icd
