#include "compiler/library/sampling.h"

#include "compiler/library/texel_filter.h"

namespace tachylite::library {
namespace {

using abi::MipFilter;
using abi::SamplerDescriptor;
using ir::Builder;
using ir::kF32;
using ir::Value;
using ir::Values;

static_assert(abi::kMipmapPrecisionBits == abi::kSubTexelPrecisionBits, "levels are mixed as texels are");

Axes axes_of(Builder& b, Value* vector, uint32_t count) {
  Axes axes{};
  for (uint32_t i = 0; vector != nullptr && i < count; ++i) axes[i] = b.extract(vector, i);
  return axes;
}

/// Half the logarithm: within 1/2000, and exact at powers of two.
Value* log2_of_root(Builder& b, Value* square) {
  // A float's bits, read as a number, are its logarithm with a straight line across each octave.
  Value* chord = b.ffma(b.i2f(b.bitcast(square, ir::kU32), kF32), 0x1p-23, -127.0);
  Value* fraction = b.fsub(chord, b.ffloor(chord));
  Value* arch = b.ffma(b.fneg(fraction), fraction, fraction);
  return b.fmul(b.ffma(arch, b.ffma(fraction, -0.15922, 0.42287), chord), 0.5);
}

/// Builds one operation. The sampler's key has been fitted to the view.
class Sampling {
 public:
  Sampling(Builder& b, const ImageView& view, abi::SamplerKey sampler, const ir::ImageAccess& access, bool arrayed)
      : b_(b), view_(view), sampler_(sampler), access_(access) {
    const uint32_t count = view.is_cube() ? 3 : view.axis_count();
    point_.position = axes_of(b, access.coordinate, count);
    point_.offset = axes_of(b, access.offset, view.axis_count());
    gradients_ = {axes_of(b, access.ddx, count), axes_of(b, access.ddy, count)};
    if (arrayed) point_.layer = layer(b.extract(access.coordinate, count));
    if (!view.is_cube()) return;
    const CubeProjection projection(b, point_.position);
    point_.position = projection.position();
    point_.face = projection.face();
    for (Axes& gradient : gradients_) {
      if (gradient[0] != nullptr) gradient = projection.derivative(gradient);
    }
  }

  Values sample() {
    const bool mixes =
        sampler_.linear_magnification || sampler_.linear_minification || sampler_.mip_filter == MipFilter::linear;
    const TexelFilter filter(b_, view_, sampler_, access_.sampler, access_.compare, mixes);
    Value* lod = clamp_lod(biased_lod());
    if (probe_count_ == nullptr) return view_.swizzle(filter.finish(sample_levels(filter, point_, lod)));

    // Probes are spread evenly along the footprint's longer side.
    Value* share = b_.fdiv(1.0, probe_count_);
    Values sum = b_.repeat(b_.f2i_trunc(probe_count_), Values(4, b_.f32(0)), [&](Value* index, Values total) {
      Value* along = b_.ffma(b_.fadd(b_.i2f(index, kF32), 0.5), share, -0.5);
      SamplePoint probe = point_;
      for (size_t i = 0; i < 2; ++i) probe.position[i] = b_.ffma(longer_side_[i], along, point_.position[i]);
      const Values color = filter.finish(sample_levels(filter, probe, lod));
      for (size_t i = 0; i < 4; ++i) total[i] = b_.fadd(total[i], color[i]);
      return total;
    });
    for (Value*& channel : sum) channel = b_.fdiv(channel, probe_count_);
    return view_.swizzle(sum);
  }

  Values gather(uint32_t component) const {
    const TexelFilter filter(b_, view_, sampler_, access_.sampler, access_.compare, false);
    const Footprint footprint = gather_footprint(b_, view_, sampler_, view_.level(), point_);
    Values gathered;
    for (const size_t texel : {2, 3, 1, 0}) {
      gathered.push_back(view_.swizzle(filter.finish(filter.texel(footprint, texel)))[component % 4]);
    }
    return gathered;
  }

  Values query_lod() {
    Value* lod = biased_lod();
    if (sampler_.mip_filter == MipFilter::none) return {b_.f32(0), lod};
    return {level_of(clamp_lod(lod)), lod};
  }

 private:
  Value* field(size_t offset_bytes) const { return b_.load_invariant(kF32, access_.sampler, offset_bytes); }

  Value* layer(Value* coordinate) const {
    Value* index = b_.f2i_round(b_.fclamp(coordinate, 0.0, abi::kMaxImageLayers));
    const uint32_t step = view_.is_cube() ? 6 : 1;
    Value* last = b_.isub(view_.layer_count(), step);
    return b_.umin(b_.imul(index, step), last);
  }

  Value* lod_of_gradients() {
    const Level first = view_.level();
    std::array<Value*, 2> squares{};
    for (size_t side = 0; side < 2; ++side) {
      for (uint32_t i = 0; i < view_.axis_count(); ++i) {
        Value* texels = b_.fmul(gradients_[side][i], b_.i2f(first.size[i], kF32));
        squares[side] = i == 0 ? b_.fmul(texels, texels) : b_.ffma(texels, texels, squares[side]);
      }
    }
    Value* longer = b_.fmax(squares[0], squares[1]);
    if (!sampler_.anisotropic) return log2_of_root(b_, longer);

    // No more than one probe for each texel is of use.
    Value* shorter = b_.fmax(b_.fmin(squares[0], squares[1]), 1.0);
    Value* most = field(offsetof(SamplerDescriptor, max_anisotropy));
    Value* ratio = b_.fclamp(b_.fsqrt(b_.fdiv(longer, shorter)), 1.0, most);
    // The allowance keeps rounding errors from doubling the work on a footprint that is square.
    probe_count_ = b_.fceil(b_.fsub(b_.fmin(ratio, abi::kMaxSamplerAnisotropy), 1.0 / 64));
    Value* x_is_longer = b_.flt(squares[1], squares[0]);
    for (size_t i = 0; i < 2; ++i) longer_side_[i] = b_.select(x_is_longer, gradients_[0][i], gradients_[1][i]);
    return log2_of_root(b_, b_.fdiv(longer, b_.fmul(ratio, ratio)));
  }

  Value* biased_lod() {
    Value* lod = access_.lod != nullptr ? access_.lod : lod_of_gradients();
    Value* bias = field(offsetof(SamplerDescriptor, lod_bias));
    if (access_.bias != nullptr) bias = b_.fadd(bias, access_.bias);
    return b_.fadd(lod, b_.fclamp(bias, -abi::kMaxSamplerLodBias, abi::kMaxSamplerLodBias));
  }

  Value* clamp_lod(Value* lod) const {
    Value* least = field(offsetof(SamplerDescriptor, min_lod));
    if (access_.min_lod != nullptr) least = b_.fmax(access_.min_lod, least);
    return b_.fclamp(lod, least, field(offsetof(SamplerDescriptor, max_lod)));
  }

  /// As a float, which is whole unless levels are mixed.
  Value* level_of(Value* lod) const {
    if (sampler_.mip_filter == MipFilter::nearest) lod = b_.fceil(b_.fsub(lod, 0.5));
    return b_.fclamp(lod, 0.0, b_.i2f(b_.isub(view_.level_count(), 1), kF32));
  }

  Values sample_levels(const TexelFilter& filter, const SamplePoint& point, Value* lod) const {
    Value* nearest = nullptr;
    if (sampler_.linear_magnification != sampler_.linear_minification) {
      nearest = sampler_.linear_magnification ? b_.flt(0.0, lod) : b_.fle(lod, 0.0);
    }
    const auto sample_level = [&](const Level& level) {
      const bool is_linear = sampler_.linear_magnification || sampler_.linear_minification;
      const auto filtered = [&](const Footprint& footprint) { return filter.filter(footprint); };
      return is_linear ? with_linear_footprint(b_, view_, sampler_, level, point, nearest, filtered)
                       : filtered(nearest_footprint(b_, view_, sampler_, level, point));
    };
    if (sampler_.mip_filter == MipFilter::none) return sample_level(view_.level());
    if (sampler_.mip_filter == MipFilter::nearest) return sample_level(view_.level(b_.f2i_trunc(level_of(lod))));

    Value* fixed = b_.f2i_round(b_.fmul(level_of(lod), kWeightOne));
    const std::vector<Level> levels = view_.levels(b_.ushr(fixed, abi::kMipmapPrecisionBits), 2);
    Value* weight = b_.iand(fixed, kWeightOne - 1);
    Values finer = sample_level(levels[0]);
    // A lane of weight zero comes to no harm by mixing, so the branch need not be masked.
    Value* any_mixes = any_in_batch(b_, b_.ine(weight, 0));
    return b_.if_else(
        any_mixes, [&] { return filter.mix(finer, sample_level(levels[1]), weight); }, [&] { return finer; });
  }

  Builder& b_;
  const ImageView& view_;
  abi::SamplerKey sampler_;
  const ir::ImageAccess& access_;
  SamplePoint point_;
  /// Of the position, in x and in y.
  std::array<Axes, 2> gradients_{};
  // Set with the lod, where the filter is anisotropic.
  Value* probe_count_ = nullptr;
  Axes longer_side_{};
};

/// Turns off what cannot apply to this view.
abi::SamplerKey fit(abi::SamplerKey sampler, const ImageView& view) {
  if (!view.key().mipmapped) sampler.mip_filter = MipFilter::none;
  if (view.format().is_integer()) {
    sampler.linear_magnification = sampler.linear_minification = 0;
    if (sampler.mip_filter == MipFilter::linear) sampler.mip_filter = MipFilter::nearest;
  }
  // Probes are averaged, which neither integers nor a reduction allow.
  if (view.axis_count() != 2 || view.is_cube() || view.format().is_integer() ||
      sampler.reduction != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
    sampler.anisotropic = 0;
  }
  return sampler;
}

}  // namespace

Values sample(Builder& b, const ImageView& view, abi::SamplerKey sampler, const ir::ImageAccess& access, bool arrayed) {
  return Sampling(b, view, fit(sampler, view), access, arrayed).sample();
}

Values gather(Builder& b, const ImageView& view, abi::SamplerKey sampler, const ir::ImageAccess& access, bool arrayed,
              uint32_t component) {
  return Sampling(b, view, sampler, access, arrayed).gather(component);
}

Values query_lod(Builder& b, const ImageView& view, abi::SamplerKey sampler, const ir::ImageAccess& access) {
  return Sampling(b, view, fit(sampler, view), access, false).query_lod();
}

}  // namespace tachylite::library
