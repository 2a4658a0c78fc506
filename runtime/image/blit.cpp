#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "compiler/ir/ir.h"
#include "compiler/library/transfer_kernels.h"
#include "runtime/device.h"
#include "runtime/image/bands.h"
#include "runtime/image/descriptors.h"
#include "runtime/image/transfer.h"

namespace tachylite::runtime {
namespace {

/// How one axis of the destination maps onto the source. Either range may run backwards.
struct Mapping {
  Mapping(int32_t source_from, int32_t source_to, int32_t from, int32_t to, uint32_t size)
      : first(std::clamp<int64_t>(std::min(from, to), 0, size)),
        count(std::clamp<int64_t>(std::max(from, to), 0, size) - first),
        step(from == to ? 0 : (static_cast<double>(source_to) - source_from) / (static_cast<double>(to) - from)),
        origin(source_from + (static_cast<double>(first) - from) * step) {}

  uint32_t first;
  uint32_t count;
  double step;
  /// The source coordinate at the near edge of texel `first`.
  double origin;
};

void blit_aspect(Engine& engine, const Image& source, const Image& destination, const VkImageBlit2& region,
                 VkFilter filter, VkImageAspectFlags aspect) {
  const VkImageSubresourceLayers& read = region.srcSubresource;
  const VkImageSubresourceLayers& written = region.dstSubresource;
  const bool from_3d = source.type() == VK_IMAGE_TYPE_3D;
  Surface target = destination.surface(aspect, written.mipLevel);
  const auto& [source_from, source_to] = region.srcOffsets;
  const auto& [from, to] = region.dstOffsets;
  const Mapping x(source_from.x, source_to.x, from.x, to.x, target.width);
  const Mapping y(source_from.y, source_to.y, from.y, to.y, target.height);
  const Mapping z(source_from.z, source_to.z, from.z, to.z, target.layer_count);
  target = destination.type() == VK_IMAGE_TYPE_3D ? target.layers(z.first, z.count)
                                                  : target.layers(written.baseArrayLayer, written.layerCount);

  const library::BlitState state = {abi::plane_format(source.format(), aspect), target.format, filter,
                                    from_3d ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D};
  Kernel& kernel =
      engine.device().builtin_kernel("blit", bytes_of(state), [&] { return library::build_blit_kernel(state); });
  kernel.expect(uint64_t{x.count} * y.count * target.layer_count);
  const library::BlitParameters parameters = {
      .source = make_image_descriptor(
          source, {.viewType = from_3d ? VK_IMAGE_VIEW_TYPE_3D : VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                   .format = source.format(),
                   .subresourceRange = {aspect, read.mipLevel, 1, read.baseArrayLayer, read.layerCount}}),
      .first_u = static_cast<float>(x.origin + 0.5 * x.step),
      .step_u = static_cast<float>(x.step)};

  // Filtering a texel takes about as long as copying this much.
  constexpr uint64_t kCostBytes = 32;
  for_each_band(engine, target.layer_count, y.count, x.count * kCostBytes, [&](const Band& band, Worker& worker) {
    const auto depth = static_cast<float>(from_3d ? z.origin + (band.picture + 0.5) * z.step : band.picture);
    for (uint32_t row = band.first_row; row < band.first_row + band.row_count; ++row) {
      const auto height = static_cast<float>(y.origin + (row + 0.5) * y.step);
      kernel.run({.parameters = address_of(&parameters),
                  .words = {target.address_at(x.first, y.first + row, band.picture), std::bit_cast<uint32_t>(height),
                            std::bit_cast<uint32_t>(depth)},
                  .invocation_count = x.count},
                 worker);
    }
  });
}

}  // namespace

void blit_image(Engine& engine, const Image& source, const Image& destination, const VkImageBlit2& region,
                VkFilter filter) {
  for_each_aspect(region.srcSubresource.aspectMask,
                  [&](VkImageAspectFlags aspect) { blit_aspect(engine, source, destination, region, filter, aspect); });
}

}  // namespace tachylite::runtime
