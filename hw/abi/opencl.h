// Where an OpenCL kernel finds its arguments, and what its pointers are. It runs as a compute shader, with one set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "hw/abi/resources.h"

namespace tachylite::abi {

inline constexpr uint32_t kMaxKernelArguments = 128;
inline constexpr uint32_t kMaxKernelValueBytes = 4096;

/// Uniform buffers: the WorkProperties, and the arguments that are values, in order and each at its own alignment.
inline constexpr uint32_t kWorkPropertiesBinding = 0;
inline constexpr uint32_t kKernelValuesBinding = 1;
/// Argument N, if it points to global or constant memory, is the storage buffer at this binding plus N.
inline constexpr uint32_t kFirstKernelBufferBinding = 2;

/// Where `printf` leaves its records, as u64s. The first counts those asked for after it. A record is the pointer to
/// its format, the count of its scalars, and those: integers extended with zeros, and floats as doubles.
inline constexpr uint32_t kPrintBinding = kFirstKernelBufferBinding + kMaxKernelArguments;
inline constexpr uint32_t kPrintBufferWords = 1 << 19;

struct WorkProperties {
  std::array<uint32_t, 3> workgroup_count{};
  uint32_t dimensions = 1;
  std::array<uint32_t, 3> global_offset{};
  uint32_t unused = 0;
  /// A bit for each argument that is a null pointer.
  std::array<uint32_t, kMaxKernelArguments / 32> null_arguments{};
};

/// The set, as our devices lay it out.
struct KernelSet {
  WorkProperties work;
  std::array<BufferDescriptor, kMaxKernelArguments> buffers{};
  BufferDescriptor print_buffer;
  std::array<std::byte, kMaxKernelValueBytes> values{};
};

ResourceLayout kernel_set_layout();

/// A pointer is a u64. Its low half is an offset into a buffer or variable, and its high half that one's *tag*: a
/// PointerSpace in the top byte, and a number below.
enum class PointerSpace : uint8_t { global = 1, constant, local, private_ };
inline constexpr unsigned kPointerSpaceShift = 24;

}  // namespace tachylite::abi
