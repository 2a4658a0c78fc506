// AMDHSA code objects: ELF files with kernels, their descriptors and the metadata of their arguments.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hw/amd/simulator.h"

namespace tachylite::amd {

struct KernelArgument {
  /// The metadata's `.value_kind`: "by_value", "global_buffer", "dynamic_shared_pointer", "hidden_block_count_x", ...
  std::string kind;
  uint32_t offset = 0;
  uint32_t size_bytes = 0;
  /// For "dynamic_shared_pointer".
  uint32_t pointee_alignment = 1;
};

/// What a kernel may ask to find in its first SGPRs. Those that it asks for come in this order.
enum UserSgprs : uint16_t {
  /// Four registers, then two each, and one for the last.
  kPrivateSegmentBuffer = 1,
  kDispatchPointer = 2,
  kQueuePointer = 4,
  kKernargPointer = 8,
  kDispatchId = 16,
  kFlatScratchInit = 32,
  kPrivateSegmentSize = 64,
};

unsigned user_sgpr_count(uint16_t wanted);

/// A kernel's descriptor and its metadata.
struct Kernel {
  std::string name;
  /// In bytes: from the start of the object's image, or for `write_code_object` of the code. A multiple of 256.
  uint64_t entry = 0;
  uint64_t code_bytes = 0;
  unsigned wave_size = 32;
  unsigned sgpr_count = 0;
  unsigned vgpr_count = 0;
  uint32_t lds_bytes = 0;
  /// Of each lane. With `has_dynamic_stack` it is only what the compiler could see.
  uint32_t scratch_bytes = 0;
  bool has_dynamic_stack = false;
  uint32_t mode = kDefaultMode;

  uint16_t user_sgprs = kKernargPointer;
  /// These follow the user SGPRs: the workgroup's x, y and z, its size in waves, and the wave's offset in scratch.
  std::array<bool, 3> workgroup_id = {true, true, true};
  bool workgroup_info = false;
  bool scratch_offset = false;
  /// How many of v0, v1 and v2 hold the work-item's place in its workgroup.
  unsigned local_id_count = 1;

  uint32_t kernarg_bytes = 0;
  std::vector<KernelArgument> arguments;
  std::optional<std::array<uint32_t, 3>> required_size;
  uint32_t most_invocations = 1024;
};

/// A file of code-object version 5. The words may end in constants, which the code finds by `s_getpc_b64`.
std::vector<uint8_t> write_code_object(std::span<const uint32_t> words, const Kernel& kernel);

/// A file's sections as they lie in memory, relocated.
struct CodeObject {
  uint64_t address = 0;
  std::vector<std::byte> image;
  struct Section {
    uint64_t offset = 0;
    uint64_t size_bytes = 0;
    bool writable = false;
  };
  std::vector<Section> sections;
  /// From the first executable section to the last.
  Section text;
  std::vector<Kernel> kernels;

  std::vector<uint32_t> code() const;
};

/// Reads a linked file or an object, of version 4 to 6. Throws an Error that says what is wrong.
CodeObject read_code_object(std::span<const uint8_t> bytes);

}  // namespace tachylite::amd
