// The image operations that take a sampler.
#pragma once

#include "compiler/ir/image_access.h"
#include "compiler/library/image_view.h"

namespace tachylite::library {

/// `access` has a lod or gradients. Gives four scalars, after the swizzle.
ir::Values sample(ir::Builder& b, const ImageView& view, abi::SamplerKey sampler, const ir::ImageAccess& access,
                  bool arrayed);

ir::Values gather(ir::Builder& b, const ImageView& view, abi::SamplerKey sampler, const ir::ImageAccess& access,
                  bool arrayed, uint32_t component);

/// `access` has gradients. Gives the level that would be read, and the lod before its clamps.
ir::Values query_lod(ir::Builder& b, const ImageView& view, abi::SamplerKey sampler, const ir::ImageAccess& access);

}  // namespace tachylite::library
