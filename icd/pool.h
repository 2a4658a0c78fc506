// What command pools and descriptor pools have in common.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "icd/object.h"

namespace tachylite::icd {

/// The objects that have been allocated from a pool, and that go when it does.
template <typename T>
class Pool {
 public:
  explicit Pool(const Allocator& allocator) : allocator_(allocator) {}
  ~Pool() { clear(); }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  size_t size() const { return members_.size(); }

  template <typename... Args>
  T* create(Args&&... args) {
    if (members_.size() == members_.capacity()) members_.reserve(2 * members_.size() + 8);
    auto* member = allocator_.create<Member>(VK_SYSTEM_ALLOCATION_SCOPE_OBJECT, std::forward<Args>(args)...);
    member->index = members_.size();
    members_.push_back(member);
    return member;
  }

  void destroy(T* object) {
    auto* member = static_cast<Member*>(object);
    members_.back()->index = member->index;
    members_[member->index] = members_.back();
    members_.pop_back();
    allocator_.destroy(member);
  }

  void clear() {
    for (Member* member : members_) allocator_.destroy(member);
    members_.clear();
  }

  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }

 private:
  struct Member : T {
    using T::T;
    size_t index = 0;
  };

  Allocator allocator_;
  std::vector<Member*> members_;
};

/// Sets each handle to `allocate(index)`. After a failure it frees the others and leaves all null, as Vulkan asks.
template <typename Handle, typename Allocate, typename Free>
VkResult allocate_all(std::span<Handle> handles, Allocate allocate, Free free) {
  size_t count = 0;
  try {
    for (; count < handles.size(); ++count) handles[count] = to_handle(allocate(count));
  } catch (...) {
    while (count > 0) free(from_handle(handles[--count]));
    std::ranges::fill(handles, Handle{});
    throw;
  }
  return VK_SUCCESS;
}

}  // namespace tachylite::icd
