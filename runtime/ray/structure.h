// Finds a built acceleration structure, and copies it.
#pragma once

#include <array>
#include <cstdint>

#include "base/bits.h"
#include "hw/abi/bvh.h"

namespace tachylite::runtime::ray {

struct MemoryRange {
  uint64_t address = 0;
  uint64_t size_bytes = 0;

  bool contains(uint64_t start, uint64_t bytes) const {
    return start - address <= size_bytes && bytes <= size_bytes - (start - address);
  }
};

/// Where a command's addresses may point.
struct AddressSpace {
  /// Structures always lie here, and so does everything else that a device's command names.
  MemoryRange device_memory;
  /// Only for a command on the host, which names its own memory, and may name a structure by its handle.
  uint64_t (*address_of_handle)(uint64_t handle) = nullptr;

  /// How many bytes there are from an address on.
  uint64_t room_bytes(uint64_t address) const;
  /// Throws an Error that says `what` lies outside.
  void check(uint64_t address, uint64_t size_bytes, const char* what) const;
  /// The address of the structure that an instance names.
  uint64_t resolve(uint64_t reference) const;
};

[[noreturn]] void fail_not_built(uint64_t address);
[[noreturn]] void fail_damaged(uint64_t address);

inline bool ends_with_its_nodes(const abi::BvhHeader& header) {
  return header.nodes_offset_bytes <= header.size_bytes &&
         header.size_bytes - header.nodes_offset_bytes == uint64_t{header.node_count} * sizeof(abi::BvhNode);
}

/// Throws an Error unless a whole structure lies at the address.
inline const abi::BvhHeader& header_at(uint64_t address, const MemoryRange& memory) {
  if (address % alignof(abi::BvhHeader) != 0 || !memory.contains(address, sizeof(abi::BvhHeader))) {
    fail_not_built(address);
  }
  const auto& header = *pointer_to<const abi::BvhHeader>(address);
  if (header.magic != abi::kBvhMagic) fail_not_built(address);
  const uint64_t primitives_end = sizeof header + uint64_t{header.primitive_count} * bvh_primitive_bytes(header.kind);
  if (header.kind > abi::BvhKind::instances || header.node_count == 0 || header.place_shift > 1 ||
      !memory.contains(address, header.size_bytes) || header.nodes_offset_bytes < primitives_end ||
      !ends_with_its_nodes(header)) {
    fail_damaged(address);
  }
  return header;
}

/// A structure has no holes, so this also compacts. Like those below, it throws an Error and writes nothing if the
/// source is bad or the destination too small.
void copy_structure(uint64_t source, const MemoryRange& destination, const AddressSpace& space);

/// The two UUIDs that start a serialised structure: the driver's, and its build's.
using SerialVersion = std::array<uint8_t, 32>;

void serialise(uint64_t source, uint64_t destination, const SerialVersion& version, const AddressSpace& space);
void deserialise(uint64_t source, const MemoryRange& destination, const SerialVersion& version,
                 const AddressSpace& space);

enum class Property : uint8_t { size, serialised_size, bottom_level_count };

uint64_t property_of(uint64_t structure, Property property, const AddressSpace& space);

}  // namespace tachylite::runtime::ray
