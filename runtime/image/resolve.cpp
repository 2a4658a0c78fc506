#include <algorithm>

#include "compiler/ir/ir.h"
#include "compiler/library/transfer_kernels.h"
#include "runtime/device.h"
#include "runtime/image/bands.h"
#include "runtime/image/transfer.h"

namespace tachylite::runtime {
namespace {

/// A resolve of a rectangle that lies on both surfaces.
class Resolve {
 public:
  Resolve(Device& device, const Surface& source, const Surface& destination, const VkRect2D& area,
          VkResolveModeFlagBits mode)
      : source_(source),
        destination_(destination),
        area_(cut_to(destination, cut_to(source, area))),
        layer_count_(std::min(source.layer_count, destination.layer_count)),
        kernel_(find_kernel(device, {source.format, destination.format, source.sample_count, mode})) {
    kernel_.expect(uint64_t{area_.extent.width} * area_.extent.height * layer_count_);
  }

  void run(Engine& engine) const {
    const uint64_t row_bytes = uint64_t{area_.extent.width} * abi::format_of(source_.format).block_bytes;
    for_each_band(engine, layer_count_, area_.extent.height, row_bytes * source_.sample_count,
                  [&](const Band& band, Worker& worker) { run(band, worker); });
  }

  void run(Worker& worker) const {
    if (area_.extent.width == 0) return;
    for (uint32_t layer = 0; layer < layer_count_; ++layer) run({layer, 0, area_.extent.height}, worker);
  }

 private:
  static Kernel& find_kernel(Device& device, const library::ResolveState& state) {
    return device.builtin_kernel("resolve", bytes_of(state), [&] { return library::build_resolve_kernel(state); });
  }

  void run(const Band& band, Worker& worker) const {
    uint64_t from = source_.address_at(area_.offset.x, area_.offset.y + band.first_row, band.picture);
    uint64_t to = destination_.address_at(area_.offset.x, area_.offset.y + band.first_row, band.picture);
    for (uint32_t row = 0; row < band.row_count; ++row) {
      kernel_.run({.words = {to, from, source_.sample_pitch_bytes}, .invocation_count = area_.extent.width}, worker);
      from += source_.row_pitch_bytes;
      to += destination_.row_pitch_bytes;
    }
  }

  const Surface& source_;
  const Surface& destination_;
  VkRect2D area_;
  uint32_t layer_count_;
  Kernel& kernel_;
};

}  // namespace

void resolve_surface(Engine& engine, const Surface& source, const Surface& destination, const VkRect2D& area,
                     VkResolveModeFlagBits mode) {
  Resolve(engine.device(), source, destination, area, mode).run(engine);
}

void resolve_tile(Worker& worker, const Surface& source, const Surface& destination, const VkRect2D& area,
                  VkResolveModeFlagBits mode) {
  Resolve(worker.device(), source, destination, area, mode).run(worker);
}

void resolve_image(Engine& engine, const Image& source, const Image& destination, const VkImageResolve2& region) {
  constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
  resolve_surface(engine, region_of(source, region.srcSubresource, kColor, region.srcOffset, region.extent.depth),
                  region_of(destination, region.dstSubresource, kColor, region.dstOffset, region.extent.depth),
                  {{0, 0}, {region.extent.width, region.extent.height}}, VK_RESOLVE_MODE_AVERAGE_BIT);
}

}  // namespace tachylite::runtime
