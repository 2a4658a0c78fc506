// LLVM ends the process when it runs out of memory or cannot go on, and is built without the code that cleans up after
// an exception.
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
  ~LlvmObjects() { clear(); }
  LlvmObjects(const LlvmObjects&) = delete;
  LlvmObjects& operator=(const LlvmObjects&) = delete;

  template <typename T>
  T& keep(std::unique_ptr<T> object) {
    objects_.push_back({object.get(), [](void* kept) { delete static_cast<T*>(kept); }});
    return *object.release();
  }
  template <typename T, typename... Args>
  T& make(Args&&... args) {
    return keep(std::make_unique<T>(std::forward<Args>(args)...));
  }

  /// LLVM's destructors allocate too, and a smart pointer would end the process if one of them threw.
  void clear() {
    for (; !objects_.empty(); objects_.pop_back()) objects_.back().destroy(objects_.back().object);
  }
  void abandon() { objects_.clear(); }

 private:
  struct Kept {
    void* object;
    void (*destroy)(void*);
  };

  std::vector<Kept> objects_;
};

/// Enough by itself before a call that takes no lock and leaves no object.
void make_llvm_throw();

/// Throws std::bad_alloc, before the work starts, if the process cannot have `expected_bytes` more. If memory runs out
/// all the same, the work's objects are abandoned, and every later call throws too. They are also abandoned when LLVM
/// gives up, which is an Error.
void call_llvm(size_t expected_bytes, const std::function<void(LlvmObjects&)>& work);

}  // namespace tachylite::host
