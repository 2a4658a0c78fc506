#include "runtime/raster/frame_memory.h"

#include <algorithm>

#include "base/bits.h"
#include "hw/abi/kernel.h"

namespace tachylite::runtime::raster {

void FrameMemory::turn_page(size_t size_bytes) {
  constexpr size_t kPageBytes = size_t{1} << 20;
  if (pages_used_ == pages_.size()) pages_.emplace_back();
  Page& page = pages_[pages_used_];
  if (page.size_bytes < size_bytes || !page.units) {
    const size_t new_bytes = std::max(kPageBytes, size_bytes);
    page = {std::make_unique_for_overwrite<Unit[]>(divide_rounding_up(new_bytes + abi::kReadSlackBytes, sizeof(Unit))),
            new_bytes};
  }
  ++pages_used_;
  filled_bytes_ += page_bytes_;
  page_ = reinterpret_cast<std::byte*>(page.units.get());
  page_bytes_ = page.size_bytes;
  offset_bytes_ = 0;
}

void FrameMemory::reset() {
  pages_used_ = filled_bytes_ = page_bytes_ = offset_bytes_ = 0;
  page_ = nullptr;
}

}  // namespace tachylite::runtime::raster
