#include "compiler/backends/host/jit/llvm_call.h"

#include <llvm/Support/ErrorHandling.h>
#include <sys/mman.h>

#include <atomic>
#include <new>

namespace tachylite::host {
namespace {

/// Asks as malloc would, so that every kind of limit has its say, and touches nothing.
bool has_room(size_t size_bytes) {
  void* mapping = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapping != MAP_FAILED && munmap(mapping, size_bytes) == 0;
}

}  // namespace

void make_llvm_throw() {
  [[maybe_unused]] static const bool kInstalled = [] {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
    return true;
  }();
}

void call_llvm(size_t expected_bytes, const std::function<void(LlvmObjects&)>& work) {
  // An exception that has passed through LLVM may have left its locks held, and those are shared by all devices.
  static std::atomic<bool> is_broken = false;
  make_llvm_throw();
  if (is_broken || !has_room(expected_bytes)) throw std::bad_alloc();
  LlvmObjects objects;
  try {
    work(objects);
    objects.clear();
  } catch (const std::bad_alloc&) {
    is_broken = true;
    objects.abandon();
    throw;
  }
}

}  // namespace tachylite::host
