#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <new>
#include <stdexcept>
#include <type_traits>

namespace tachylite {

/// A std::vector of plain values that holds its first `N` itself. The IR has several short lists for each instruction,
/// and each one on the heap would be an allocation and a cache miss. Unlike std::vector's, a move may move the
/// elements.
template <typename T, size_t N>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  // NOLINTNEXTLINE(modernize-use-equals-default): `{}` would then also fill the storage with zeros.
  SmallVector() {}
  explicit SmallVector(size_t count) { resize(count); }
  SmallVector(size_t count, T value) { resize(count, value); }
  SmallVector(std::initializer_list<T> values) { assign(values.begin(), values.end()); }
  template <std::forward_iterator Iterator>
  SmallVector(Iterator first, Iterator last) {
    assign(first, last);
  }
  SmallVector(const SmallVector& other) { assign(other.begin(), other.end()); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    take(other);
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  const T& at(size_t index) const {
    if (index >= size_) throw std::out_of_range("an index is past the end of its list");
    return data_[index];
  }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(size_t count) {
    if (count > capacity_) grow(count);
  }
  void clear() { size_ = 0; }
  void pop_back() { --size_; }
  void push_back(T value) {
    reserve(size() + 1);
    data_[size_++] = value;
  }
  void resize(size_t count, T value = T{}) {
    reserve(count);
    while (size_ < count) data_[size_++] = value;
    size_ = static_cast<uint32_t>(count);
  }
  void assign(size_t count, T value) {
    clear();
    resize(count, value);
  }
  /// Here and in `insert`, the range is of another container.
  template <std::forward_iterator Iterator>
  void assign(Iterator first, Iterator last) {
    clear();
    for (; first != last; ++first) push_back(*first);
  }
  template <std::forward_iterator Iterator>
  T* insert(const T* position, Iterator first, Iterator last) {
    const ptrdiff_t index = position - data_;
    const size_t old_size = size_;
    for (; first != last; ++first) push_back(*first);
    std::rotate(data_ + index, data_ + old_size, end());
    return data_ + index;
  }
  T* insert(const T* position, std::initializer_list<T> values) {
    return insert(position, values.begin(), values.end());
  }
  T* insert(const T* position, T value) { return insert(position, &value, &value + 1); }
  T* erase(const T* first, const T* last) {
    T* const gap = data_ + (first - data_);
    std::copy(gap + (last - first), end(), gap);
    size_ -= static_cast<uint32_t>(last - first);
    return gap;
  }
  T* erase(const T* position) { return erase(position, position + 1); }

  bool operator==(const SmallVector& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may well be pointers.
  static constexpr size_t kElementBytes = sizeof(T);

  T* own_storage() { return reinterpret_cast<T*>(storage_); }

  [[gnu::noinline]] void grow(size_t count) {
    const size_t capacity = std::max(count, size_t{capacity_} * 2);
    void* larger = ::operator new(capacity * kElementBytes);
    std::memcpy(larger, static_cast<const void*>(data_), size_ * kElementBytes);
    release();
    data_ = static_cast<T*>(larger);
    capacity_ = static_cast<uint32_t>(capacity);
  }
  void release() {
    if (capacity_ > N) ::operator delete(static_cast<void*>(data_));
  }
  void take(SmallVector& other) {
    data_ = other.capacity_ > N ? other.data_ : own_storage();
    size_ = other.size_;
    capacity_ = other.capacity_;
    for (size_t index = 0; capacity_ <= N && index < size_; ++index) data_[index] = other.data_[index];
    other.data_ = other.own_storage();
    other.size_ = 0;
    other.capacity_ = N;
  }

  T* data_ = own_storage();
  uint32_t size_ = 0;
  uint32_t capacity_ = N;
  alignas(T) std::byte storage_[N * kElementBytes];
};

}  // namespace tachylite
