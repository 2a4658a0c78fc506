#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <shared_mutex>
#include <string>
#include <unordered_map>

namespace tachylite::runtime::inspect {

/// What the application calls its objects, and where its buffers and images are. An object is known by any number
/// that no other has while it lives. Thread-safe.
class Names {
 public:
  struct Resource {
    uint64_t address = 0;
    uint64_t size_bytes = 0;
    bool is_image = false;
    bool is_freed = false;
    /// Empty if it has none.
    std::string name;

    bool holds(uint64_t first, uint64_t bytes) const {
      return first - address < size_bytes && bytes <= size_bytes - (first - address);
    }
    /// As `buffer "particles"`.
    std::string describe() const;
  };

  void set_name(uint64_t object, std::string name);
  std::string name_of(uint64_t object) const;
  void bind(uint64_t object, uint64_t address, uint64_t size_bytes, bool is_image);
  /// The object is destroyed.
  void forget(uint64_t object);
  /// The memory is freed, under whatever is still bound to it.
  void free(uint64_t address, uint64_t size_bytes);

  /// One that holds all the bytes, living if there is such a one.
  std::optional<Resource> find(uint64_t address, uint64_t size_bytes, bool is_image = false) const;
  /// The living buffer that starts nearest below.
  std::optional<Resource> buffer_below(uint64_t address) const;
  /// It changes whenever a range stops being valid.
  uint64_t generation() const { return generation_.load(std::memory_order_relaxed); }

  /// Shaders are known by their entries in the catalog. `name` is the driver's, which numbers the pipeline.
  void set_shader_name(uint32_t entry, std::string name);
  void set_pipeline_name(uint32_t entry, std::string name);
  /// As `compute shader "main" of pipeline 3 "blur"`.
  std::string describe_shader(uint32_t entry) const;
  std::string pipeline_name(uint32_t entry) const;

 private:
  struct Binding {
    uint64_t object;
    uint64_t size_bytes;
    bool is_image;
  };
  using Bindings = std::multimap<uint64_t, Binding>;

  Resource resource_at(Bindings::const_iterator binding) const;
  Bindings::iterator retire(Bindings::iterator binding);

  mutable std::shared_mutex mutex_;
  std::unordered_map<uint64_t, std::string> names_;
  Bindings bindings_;
  std::unordered_map<uint64_t, Bindings::iterator> bindings_by_object_;
  /// The latest is the first.
  std::deque<Resource> freed_;
  std::atomic<uint64_t> generation_ = 0;
  std::unordered_map<uint32_t, std::string> shader_names_;
  std::unordered_map<uint32_t, std::string> pipeline_names_;
};

}  // namespace tachylite::runtime::inspect
