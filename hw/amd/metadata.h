// The MessagePack document in a code object's note.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "hw/amd/code_object.h"

namespace tachylite::amd {

std::vector<uint8_t> write_metadata(const Kernel& kernel);

struct KernelMetadata {
  /// Without what only its descriptor says.
  Kernel kernel;
  std::string descriptor_symbol;
};
/// Throws an Error that says what is wrong.
std::vector<KernelMetadata> read_metadata(std::span<const uint8_t> bytes);

}  // namespace tachylite::amd
