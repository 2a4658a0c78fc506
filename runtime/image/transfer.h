// The transfer commands. Each returns when it is done, and spreads a large job over the engine's threads.
#pragma once

#include "runtime/image/image.h"
#include "runtime/image/texel.h"

namespace tachylite::runtime {

class Engine;
class Worker;

void copy_buffer(Engine& engine, uint64_t source, uint64_t destination, uint64_t size_bytes);
/// The size is rounded down to whole words.
void fill_buffer(Engine& engine, uint64_t destination, uint64_t size_bytes, uint32_t word);

/// `buffer` is the buffer's address, to which the region's offset is added.
void copy_buffer_to_image(Engine& engine, uint64_t buffer, const Image& image, const VkBufferImageCopy2& region);
void copy_image_to_buffer(Engine& engine, const Image& image, uint64_t buffer, const VkBufferImageCopy2& region);
void copy_image(Engine& engine, const Image& source, const Image& destination, const VkImageCopy2& region);

/// Clears colour, depth or stencil, as the range's aspects say.
void clear_image(Engine& engine, const Image& image, const VkClearValue& value, const VkImageSubresourceRange& range);
/// Fills the rectangle, cut to the surface, in all layers and samples.
void clear_surface(Engine& engine, const Surface& surface, const VkRect2D& area, const Texel& texel);
/// The same on the calling thread, for a tile.
void clear_tile(const Surface& surface, const VkRect2D& area, const Texel& texel);

void blit_image(Engine& engine, const Image& source, const Image& destination, const VkImageBlit2& region,
                VkFilter filter);

/// Averages the samples, or takes the first of an integer format.
void resolve_image(Engine& engine, const Image& source, const Image& destination, const VkImageResolve2& region);
/// Resolves the rectangle, cut to the surfaces, in the layers that both have. An integer format's average is its
/// first sample.
void resolve_surface(Engine& engine, const Surface& source, const Surface& destination, const VkRect2D& area,
                     VkResolveModeFlagBits mode);
/// The same on the calling thread, for a tile. It must not be called from inside a kernel.
void resolve_tile(Worker& worker, const Surface& source, const Surface& destination, const VkRect2D& area,
                  VkResolveModeFlagBits mode);

}  // namespace tachylite::runtime
