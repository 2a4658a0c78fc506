#include "icd/wsi/pixels.h"

#include <sys/mman.h>

#include <bit>
#include <cstring>
#include <span>

#include "base/bits.h"

namespace tachylite::icd::wsi {

void convert_rows(const runtime::Surface& picture, uint32_t first, uint32_t count, bool opaque, uint32_t* pixels) {
  const bool swap_red_and_blue = abi::format_of(picture.format).channels[0].offset_bits == 0;
  const uint32_t forced_alpha = opaque ? 0xff000000 : 0;
  for (uint32_t y = first; y < first + count; ++y, pixels += picture.width) {
    std::memcpy(pixels, pointer_to<const void>(picture.address_at(0, y)), picture.width * sizeof *pixels);
    if (!swap_red_and_blue && !opaque) continue;
    for (uint32_t& pixel : std::span(pixels, picture.width)) {
      if (swap_red_and_blue) pixel = (pixel & 0xff00ff00) | std::rotl(pixel & 0x00ff00ff, 16);
      pixel |= forced_alpha;
    }
  }
}

SharedPixels::SharedPixels(VkExtent2D extent) {
  const size_t size_bytes = size_t{extent.width} * extent.height * sizeof(uint32_t);
  file_ = SharedFile("tachylite-swapchain", size_bytes);
  if (!file_) return;
  void* mapped = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.descriptor(), 0);
  if (mapped != MAP_FAILED) pixels_ = {static_cast<uint32_t*>(mapped), Unmap{size_bytes}};
}

void SharedPixels::Unmap::operator()(uint32_t* pixels) const { munmap(pixels, size_bytes); }

}  // namespace tachylite::icd::wsi
