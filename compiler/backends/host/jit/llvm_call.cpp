#include "compiler/backends/host/jit/llvm_call.h"

#include <llvm/Support/ErrorHandling.h>
#include <sys/mman.h>

#include <atomic>
#include <new>
#include <tuple>

namespace tachylite::host {
namespace {

/// Asks as malloc would, so that every kind of limit has its say, and touches nothing.
bool has_room(size_t size_bytes) {
  void* mapping = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapping != MAP_FAILED && munmap(mapping, size_bytes) == 0;
}

/// What this copy of LLVM has in common among all devices.
struct SharedState {
  SharedState() {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  }

  /// An exception has passed through LLVM, and may have left its locks held.
  std::atomic<bool> is_broken = false;
};

}  // namespace

void call_llvm(size_t expected_bytes, const std::function<void(LlvmObjects&)>& work) {
  static SharedState shared;
  if (shared.is_broken || !has_room(expected_bytes)) throw std::bad_alloc();
  auto objects = std::make_unique<LlvmObjects>();
  try {
    work(*objects);
  } catch (const std::bad_alloc&) {
    shared.is_broken = true;
    std::ignore = objects.release();
    throw;
  }
}

}  // namespace tachylite::host
