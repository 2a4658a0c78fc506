// LLVM ends the process when it runs out of memory, and is built without the code that cleans up after an exception.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace tachylite::host {

/// Owns the LLVM objects of one piece of work, and destroys them in reverse order.
class LlvmObjects {
 public:
  LlvmObjects() = default;
  ~LlvmObjects() {
    while (!objects_.empty()) objects_.pop_back();
  }
  LlvmObjects(const LlvmObjects&) = delete;
  LlvmObjects& operator=(const LlvmObjects&) = delete;

  template <typename T>
  T& keep(std::unique_ptr<T> object) {
    T& kept = *object;
    objects_.push_back(std::move(object));
    return kept;
  }
  template <typename T, typename... Args>
  T& make(Args&&... args) {
    return keep(std::make_unique<T>(std::forward<Args>(args)...));
  }

 private:
  std::vector<std::shared_ptr<void>> objects_;
};

/// Throws std::bad_alloc, before the work starts, if the process cannot have `expected_bytes` more. If memory runs out
/// all the same, the work's objects are abandoned, and every later call throws too.
void call_llvm(size_t expected_bytes, const std::function<void(LlvmObjects&)>& work);

}  // namespace tachylite::host
