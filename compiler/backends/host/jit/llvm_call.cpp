#include "compiler/backends/host/jit/llvm_call.h"

#include <llvm/Support/ErrorHandling.h>
#include <sys/mman.h>

#include <atomic>
#include <csetjmp>
#include <cstdlib>
#include <exception>
#include <new>

#include "base/error.h"

namespace tachylite::host {
namespace {

/// One that LLVM would have ended the process for.
class FatalError : public Error {
 public:
  using Error::Error;
};

/// The start of this thread's work in LLVM, if it has any. A terminate handler is given no context.
thread_local std::jmp_buf* way_out = nullptr;

/// Asks as malloc would, so that every kind of limit has its say, and touches nothing.
bool has_room(size_t size_bytes) {
  void* mapping = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapping != MAP_FAILED && munmap(mapping, size_bytes) == 0;
}

/// The driver has its own C++ runtime, so the application's handler is not touched.
void take_over_terminate() {
  static const std::terminate_handler kPrevious = std::set_terminate([] {
    if (way_out != nullptr) std::longjmp(*way_out, 1);
    if (kPrevious != nullptr) kPrevious();
    std::abort();
  });
}

/// Some of LLVM's `noexcept` functions allocate, and no exception can leave those. A jump leaks no more than an
/// exception does, as LLVM has no code to clean up with.
void run_with_way_out(const std::function<void(LlvmObjects&)>& work, LlvmObjects& objects) {
  std::jmp_buf start;
  const struct Closer {
    ~Closer() { way_out = nullptr; }
  } closer;
  if (setjmp(start) != 0) throw std::bad_alloc();
  way_out = &start;
  work(objects);
  objects.clear();
}

}  // namespace

void make_llvm_throw() {
  [[maybe_unused]] static const bool kInstalled = [] {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
    llvm::install_fatal_error_handler(
        [](void*, const char* reason, bool) { throw FatalError(fmt::format("LLVM gave up: {}", reason)); });
    take_over_terminate();
    return true;
  }();
}

void call_llvm(size_t expected_bytes, const std::function<void(LlvmObjects&)>& work) {
  // Memory may have run out while LLVM held a lock, and its locks are shared by all devices.
  static std::atomic<bool> is_broken = false;
  make_llvm_throw();
  if (is_broken || !has_room(expected_bytes)) throw std::bad_alloc();
  LlvmObjects objects;
  try {
    run_with_way_out(work, objects);
  } catch (const std::bad_alloc&) {
    is_broken = true;
    objects.abandon();
    throw;
  } catch (const FatalError&) {
    objects.abandon();
    throw;
  }
}

}  // namespace tachylite::host
