#include "runtime/image/image_unit.h"

#include <bit>
#include <cstring>

#include "base/bits.h"
#include "compiler/library/image_request.h"
#include "runtime/device.h"

namespace tachylite::runtime {
namespace {

/// A value that spans some of one lane's exchange words.
template <typename T>
T read_lane(const std::byte* exchange, uint32_t lanes, uint32_t lane, uint32_t first_word) {
  std::array<uint32_t, sizeof(T) / 4> words{};
  for (size_t i = 0; i < words.size(); ++i) std::memcpy(&words[i], exchange + ((first_word + i) * lanes + lane) * 4, 4);
  return std::bit_cast<T>(words);
}

uint64_t key_at(uint64_t descriptor) {
  uint64_t key = 0;
  if (descriptor != 0) std::memcpy(&key, pointer_to<const void>(descriptor), sizeof key);
  return key;
}

}  // namespace

void call_image_unit(Worker& worker, std::byte* exchange, uint64_t lane_mask, uint32_t lanes) {
  const auto descriptors_of = [&](uint64_t mask) {
    return read_lane<std::array<uint64_t, 2>>(exchange, lanes, std::countr_zero(mask), library::kImageAddressWord);
  };
  // Lanes that share their descriptors are served together, so that the kernel reads those as uniform values.
  while (lane_mask != 0) {
    const std::array<uint64_t, 2> descriptors = descriptors_of(lane_mask);
    uint64_t group = 0;
    for (uint64_t rest = lane_mask; rest != 0; rest &= rest - 1) {
      if (descriptors_of(rest) == descriptors) group |= rest & -rest;
    }
    const library::ImageAnswerState state = {
        read_lane<library::ImageRequest>(exchange, lanes, std::countr_zero(group), 0), key_at(descriptors[0]),
        key_at(descriptors[1]), lanes};
    Kernel& kernel = worker.device().builtin_kernel("image unit", bytes_of(state),
                                                    [&] { return library::build_image_answer_kernel(state); });
    kernel.expect(lanes);
    kernel.run({.words = {address_of(exchange), group, descriptors[0], descriptors[1]}, .invocation_count = lanes},
               worker.nested());
    lane_mask &= ~group;
  }
}

}  // namespace tachylite::runtime
