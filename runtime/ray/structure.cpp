#include "runtime/ray/structure.h"

#include <cstddef>
#include <cstring>
#include <span>

#include "base/error.h"
#include "base/hash.h"

namespace tachylite::runtime::ray {
namespace {

/// Vulkan's header. The bottom-level addresses follow it, then a checksum, then the structure.
struct SerialHeader {
  SerialVersion version;
  uint64_t serialised_bytes;
  uint64_t structure_bytes;
  uint64_t bottom_level_count;
};

uint64_t bottom_level_count(const abi::BvhHeader& header) {
  return header.kind == abi::BvhKind::instances ? header.primitive_count : 0;
}

uint64_t checksum_offset(uint64_t bottom_levels) { return sizeof(SerialHeader) + 8 * bottom_levels; }
uint64_t structure_offset(uint64_t bottom_levels) { return checksum_offset(bottom_levels) + 8; }

std::span<abi::InstanceRecord> instances_at(uint64_t structure, uint64_t count) {
  return {pointer_to<abi::InstanceRecord>(structure + sizeof(abi::BvhHeader)), count};
}

/// The application need not align what it stores.
template <typename T>
T load(uint64_t address) {
  T value;
  std::memcpy(&value, pointer_to<const void>(address), sizeof value);
  return value;
}

template <typename T>
void store(uint64_t address, const T& value) {
  std::memcpy(pointer_to<void>(address), &value, sizeof value);
}

/// A traversal that pauses cannot tell that it has been somewhere before, so it would never leave a loop.
bool is_tree(uint64_t structure, uint64_t size_bytes) {
  const auto header = load<abi::BvhHeader>(structure);
  if (header.size_bytes != size_bytes || !ends_with_its_nodes(header)) return false;
  const auto node_at = [&](uint32_t index) {
    return structure + header.nodes_offset_bytes + uint64_t{index} * sizeof(abi::BvhNode);
  };
  for (uint32_t index = 0; index < header.node_count; ++index) {
    for (uint32_t slot = 0; slot < abi::kBvhWidth; ++slot) {
      const auto child = load<uint32_t>(node_at(index) + offsetof(abi::BvhNode, children) + sizeof(uint32_t) * slot);
      if (child >= header.node_count) continue;
      const auto parent = load<uint32_t>(node_at(child) + offsetof(abi::BvhNode, parent));
      if (child <= index || parent != abi::bvh_slot(index, slot)) return false;
    }
  }
  return true;
}

void check_room(uint64_t size_bytes, const MemoryRange& destination) {
  if (size_bytes <= destination.size_bytes) return;
  fail("an acceleration structure of {} bytes is copied to one of {}", size_bytes, destination.size_bytes);
}

}  // namespace

uint64_t AddressSpace::room_bytes(uint64_t address) const {
  if (address_of_handle != nullptr) return address == 0 ? 0 : ~address;
  return device_memory.contains(address, 0) ? device_memory.address + device_memory.size_bytes - address : 0;
}

void AddressSpace::check(uint64_t address, uint64_t size_bytes, const char* what) const {
  if (size_bytes <= room_bytes(address)) return;
  fail("the {} of an acceleration structure ({} bytes at {:#x}) must lie in {} memory", what, size_bytes, address,
       address_of_handle != nullptr ? "the host's" : "device");
}

uint64_t AddressSpace::resolve(uint64_t reference) const {
  const bool is_handle = address_of_handle != nullptr && reference != 0 && !device_memory.contains(reference, 0);
  return is_handle ? address_of_handle(reference) : reference;
}

void fail_not_built(uint64_t address) { fail("no acceleration structure has been built at {:#x}", address); }

void fail_damaged(uint64_t address) { fail("the acceleration structure at {:#x} has been overwritten", address); }

void copy_structure(uint64_t source, const MemoryRange& destination, const AddressSpace& space) {
  const abi::BvhHeader& header = header_at(source, space.device_memory);
  check_room(header.size_bytes, destination);
  if (source != destination.address) std::memmove(pointer_to<void>(destination.address), &header, header.size_bytes);
}

void serialise(uint64_t source, uint64_t destination, const SerialVersion& version, const AddressSpace& space) {
  const abi::BvhHeader& header = header_at(source, space.device_memory);
  const uint64_t count = bottom_level_count(header);
  const uint64_t serialised_bytes = structure_offset(count) + header.size_bytes;
  space.check(destination, serialised_bytes, "serialised data");

  store(destination, SerialHeader{version, serialised_bytes, header.size_bytes, count});
  for (uint64_t index = 0; index < count; ++index) {
    store(destination + sizeof(SerialHeader) + 8 * index, instances_at(source, count)[index].structure);
  }
  store(destination + checksum_offset(count), hash_bytes(&header, header.size_bytes, count));
  std::memmove(pointer_to<void>(destination + structure_offset(count)), &header, header.size_bytes);
}

void deserialise(uint64_t source, const MemoryRange& destination, const SerialVersion& version,
                 const AddressSpace& space) {
  space.check(source, sizeof(SerialHeader), "serialised data");
  const auto serial = load<SerialHeader>(source);
  if (serial.version != version) fail("a serialised acceleration structure comes from another driver or build");
  const uint64_t count = serial.bottom_level_count;
  const char* const damaged = "a serialised acceleration structure is damaged";
  if (serial.structure_bytes < sizeof(abi::BvhHeader) || count > serial.structure_bytes / sizeof(abi::InstanceRecord) ||
      serial.serialised_bytes - structure_offset(count) != serial.structure_bytes) {
    fail("{}: its sizes disagree", damaged);
  }
  check_room(serial.structure_bytes, destination);
  space.check(source, serial.serialised_bytes, "serialised data");
  const void* const structure = pointer_to<const void>(source + structure_offset(count));
  if (hash_bytes(structure, serial.structure_bytes, count) != load<uint64_t>(source + checksum_offset(count))) {
    fail("{}: its checksum is wrong", damaged);
  }
  if (!is_tree(address_of(structure), serial.structure_bytes)) fail("{}: its nodes are not a tree", damaged);

  std::memmove(pointer_to<void>(destination.address), structure, serial.structure_bytes);
  uint64_t next = source + sizeof(SerialHeader);
  for (abi::InstanceRecord& instance : instances_at(destination.address, count)) {
    if (instance.structure != 0) instance.structure = space.resolve(load<uint64_t>(next));
    next += 8;
  }
}

uint64_t property_of(uint64_t structure, Property property, const AddressSpace& space) {
  const abi::BvhHeader& header = header_at(structure, space.device_memory);
  const uint64_t count = bottom_level_count(header);
  if (property == Property::bottom_level_count) return count;
  return header.size_bytes + (property == Property::serialised_size ? structure_offset(count) : 0);
}

}  // namespace tachylite::runtime::ray
