// Turns a shader's image operations into arithmetic and memory accesses.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

namespace tachylite::ir {
class Shader;
}

namespace tachylite::library {

/// Where an image or sampler descriptor lies. Its first eight bytes are its key.
struct ImageSlot {
  uint32_t set = 0;
  uint32_t offset_bytes = 0;
  auto operator<=>(const ImageSlot&) const = default;
};

/// The descriptors that the shader uses at constant indices, and the first of each array that it indexes as it runs.
/// They are in order of set and offset.
std::vector<ImageSlot> image_slots(const ir::Shader& shader);

/// Lowers every image operation. `keys` has the key now in each of the shader's `image_slots`, or is empty. An
/// operation on descriptors with those keys is inline code; any other calls the image unit, and gets the same bits.
/// With `keeps_sizes`, `image_size` is left to the back end.
bool lower_images(ir::Shader& shader, std::span<const uint64_t> keys, bool keeps_sizes = false);

}  // namespace tachylite::library
