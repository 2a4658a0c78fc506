#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace tachylite {

/// Memory that is handed out in order and freed all at once, so that what is made together lies together.
class Arena {
 public:
  static constexpr size_t kAlignment = alignof(uint64_t);

  void* allocate(size_t size_bytes);

 private:
  struct Free {
    size_t alignment;
    void operator()(std::byte* chunk) const { ::operator delete(chunk, std::align_val_t{alignment}); }
  };

  std::vector<std::unique_ptr<std::byte, Free>> chunks_;
  size_t chunk_bytes_ = 0;
  size_t used_bytes_ = 0;
};

/// Owns objects that lie in an arena, which must outlast it. They never move.
template <typename T>
class ArenaObjects {
 public:
  explicit ArenaObjects(Arena& arena) : arena_(arena) {}

  template <typename... Arguments>
  T& make(Arguments&&... arguments) {
    static_assert(alignof(T) <= Arena::kAlignment);
    std::unique_ptr<T, Destroy> object(new (arena_.allocate(sizeof(T))) T(std::forward<Arguments>(arguments)...));
    return *objects_.emplace_back(std::move(object));
  }
  uint32_t count() const { return static_cast<uint32_t>(objects_.size()); }

 private:
  struct Destroy {
    void operator()(T* object) const { object->~T(); }
  };

  Arena& arena_;
  std::vector<std::unique_ptr<T, Destroy>> objects_;
};

}  // namespace tachylite
