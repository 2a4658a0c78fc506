#pragma once

#include "compiler/library/footprint.h"

namespace tachylite::library {

/// Converts texels and mixes them. A colour on its way through is a list of values whose form is the filter's own.
class TexelFilter {
 public:
  /// `reference` is what depth is compared with, or null. `mixes` says whether `mix` will be used at all.
  TexelFilter(ir::Builder& b, const ImageView& view, abi::SamplerKey sampler, ir::Value* sampler_descriptor,
              ir::Value* reference, bool mixes);

  /// One texel of a footprint, or the border in its place, after any comparison.
  ir::Values texel(const Footprint& footprint, size_t index) const;
  /// All of a footprint's texels, by its weights.
  ir::Values filter(const Footprint& footprint) const;
  /// `weight` is the second's: u32, below kWeightOne. Where it is zero, the second may be anything.
  ir::Values mix(const ir::Values& first, const ir::Values& second, ir::Value* weight) const;
  /// The colour as red, green, blue and alpha, before the swizzle.
  ir::Values finish(const ir::Values& color) const;

 private:
  ir::Value* compare(ir::Value* depth) const;
  ir::Values mix_bytes(ir::Value* first, ir::Value* second, ir::Value* weight) const;

  ir::Builder& b_;
  const abi::Format& format_;
  abi::SamplerKey sampler_;
  ir::Value* sampler_descriptor_;
  ir::Value* reference_;
  /// A colour is two u32s, of the texel's even and odd bytes, each byte with eight bits of fraction below it.
  /// Otherwise it is a value for each channel that the format has.
  bool fixed_point_;
};

}  // namespace tachylite::library
