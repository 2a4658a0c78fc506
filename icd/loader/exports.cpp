// All that the shared library exports, and how it starts and ends.
#include "icd/proc_address.h"

#define TL_EXPORT extern "C" __attribute__((visibility("default"))) VKAPI_ATTR

TL_EXPORT VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  // glibc allocates a library's thread-local data at a thread's first use, which may be to throw std::bad_alloc, and
  // ends the process if it cannot. One TLS descriptor makes it set all of that data aside beforehand, if it has room.
  [[maybe_unused]] static thread_local volatile char reserves_thread_data = 0;
  reserves_thread_data = 1;
  return tachylite::icd::negotiate_loader_interface(version);
}

TL_EXPORT PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return tachylite::icd::loader_proc_address(instance, name);
}

TL_EXPORT PFN_vkVoidFunction VKAPI_CALL vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char* name) {
  return tachylite::icd::physical_device_proc_address(instance, name);
}

/// The linker sends the registration of every static destructor here. A program may exit without destroying its device,
/// and they would then take LLVM's tables from under a thread that is compiling.
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }
