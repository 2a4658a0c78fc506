#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "base/small_vector.h"

namespace tachylite::ir {

enum class Attribute : uint8_t {
#define TL_ATTRIBUTE(name, spelling) name,
#include "compiler/ir/attributes.inc"
#undef TL_ATTRIBUTE
};

// The values of the attributes that have names, in the table's order.
enum class Atomic : uint8_t {
  iadd,
  umin,
  umax,
  imin,
  imax,
  iand,
  ior,
  ixor,
  exchange,
  compare_exchange,
  fadd,
  fmin,
  fmax
};
enum class Scope : uint8_t { subgroup, workgroup, device };
enum class Dimension : uint8_t { d1, d2, d3, cube, buffer, subpass };
enum class Interpolation : uint8_t { smooth, flat, noperspective };
enum class Sampling : uint8_t { center, centroid, sample, at_sample, at_offset };
/// The payload or callable data that the shader was given, and that which it gives; the hit's attributes; an
/// abi::Verdict on the hit; the distance of the closest hit so far; and what is spilled across calls.
enum class Area : uint8_t { incoming, outgoing, attributes, verdict, t_max, stack };
/// `runtime_data` is what the API that runs the shader has no system value for.
enum class Resource : uint8_t {
  sampled_image,
  storage_image,
  sampler,
  uniform_buffer,
  storage_buffer,
  push_constants,
  runtime_data
};
enum class Numeric : uint8_t { real, uint, sint, unorm, snorm };

/// A small map from attributes to numbers, flags or enumerators: `{{Attribute::align, 4}, {Attribute::reorderable}}`.
class Attributes {
 public:
  struct Entry {
    template <typename T = bool>
    Entry(Attribute key, T value = true) : key(key), value(static_cast<uint32_t>(value)) {}
    bool operator==(const Entry&) const = default;

    Attribute key;
    uint32_t value;
  };
  using Entries = SmallVector<Entry, 2>;

  Attributes() = default;
  Attributes(std::initializer_list<Entry> entries);

  /// Whether it was set, even to zero. A flag that is set to false is absent.
  bool has(Attribute key) const { return find(key) != nullptr; }

  template <typename T = uint32_t>
  T get(Attribute key) const {
    const Entry* entry = find(key);
    return static_cast<T>(entry != nullptr ? entry->value : 0);
  }

  template <typename T = bool>
  void set(Attribute key, T value = true) {
    put({key, value});
  }
  void erase(Attribute key);
  /// Sets all that `other` has.
  void merge(const Attributes& other);

  const Entries& entries() const { return entries_; }
  bool operator==(const Attributes&) const = default;

 private:
  const Entry* find(Attribute key) const;
  void put(Entry entry);

  Entries entries_;  // Sorted, so that equal maps compare and print alike.
};

}  // namespace tachylite::ir
