#include "compiler/library/image_operation.h"

#include <algorithm>

#include "base/error.h"
#include "compiler/library/sampling.h"

namespace tachylite::library {
namespace {

using ir::Attribute;
using ir::Builder;
using ir::ImageAccess;
using ir::kU32;
using ir::Op;
using ir::Value;
using ir::Values;

/// The texel that integer coordinates name.
struct Place {
  Tap tap;
  Value* exists;
};

Place place_of(Builder& b, const ImageView& view, const ImageAccess& access) {
  const Level level = view.level(access.lod);
  Values coordinates = b.components(access.coordinate);
  Axes texel{};
  Value* exists = nullptr;
  const auto require_below = [&](Value* index, Value* limit) {
    Value* below = b.ult(index, limit);
    exists = exists == nullptr ? below : b.iand(exists, below);
  };
  for (uint32_t i = 0; i < view.axis_count(); ++i) {
    texel[i] = access.offset == nullptr ? coordinates[i] : b.iadd(coordinates[i], b.extract(access.offset, i));
    require_below(texel[i], level.size[i]);
  }
  if (view.axis_count() < 3 && coordinates.size() > view.axis_count()) {
    texel[2] = coordinates[view.axis_count()];
    require_below(texel[2], view.layer_count());
  }
  if (access.lod != nullptr && access.lod->constant() != 0) require_below(access.lod, view.level_count());
  Level plane = level;
  if (access.sample != nullptr) {
    require_below(access.sample, view.sample_count());
    plane.offset_bytes = b.imul(access.sample, view.sample_pitch_bytes());
  }
  return {view.tap(plane, texel), exists};
}

ir::Attributes aligned(ir::Attributes attributes, ir::Type type) {
  attributes.set(Attribute::align, type.scalar_bytes());
  return attributes;
}

Values load(Builder& b, const ImageView& view, const ImageAccess& access, const ir::Attributes& memory) {
  const abi::Format& format = view.format();
  const Place place = place_of(b, view, access);
  TexelWords words;
  if (format.is_compressed()) {
    words = view.read(place.tap);
  } else {
    // The offset is left as it is, so that lanes on neighbouring texels share one plain load.
    const ir::Type type = stored_type(format);
    const Values operands = {view.address(), place.tap.offset_bytes, view.size_bytes()};
    words = words_of_stored(b, b.value(Op::load_buffer, type, operands, aligned(memory, type)));
  }
  for (Value*& word : words) word = b.select(place.exists, word, 0);
  return view.swizzle(b.components(unpack_texel(b, format, words)));
}

void store(Builder& b, const ImageView& view, const ImageAccess& access, const ir::Attributes& memory) {
  const abi::Format& format = view.format();
  if (format.encoding != abi::Encoding::channels) return;
  const Place place = place_of(b, view, access);
  Value* stored = stored_of_words(b, format, pack_texel(b, format, access.value));
  Value* address = view.address();
  b.if_then(place.exists,
            [&] { b.store_memory(address, place.tap.offset_bytes, stored, aligned(memory, stored->type())); });
}

Values atomic(Builder& b, const ImageView& view, const ImageAccess& access, ir::Atomic kind) {
  const ir::Type type = access.value->type();
  if (view.format().block_bytes != type.bytes()) return {};
  const Place place = place_of(b, view, access);
  Values operands = {view.address(), place.tap.offset_bytes, access.value};
  if (access.comparator != nullptr) operands.push_back(access.comparator);
  const ir::Attributes attributes = aligned({{Attribute::atomic, kind}}, type);
  return b.if_else(
      place.exists, [&] { return Values{b.value(Op::atomic_memory, type, operands, attributes)}; },
      [&] { return Values{b.zero(type)}; });
}

Values size(Builder& b, const ImageView& view, const ImageAccess& access) {
  const Level level = view.level(access.lod);
  Values sizes(level.size.begin(), level.size.begin() + view.axis_count());
  sizes.push_back(view.is_cube() ? b.udiv(view.layer_count(), 6) : view.layer_count());
  return sizes;
}

Values build(Builder& b, const ImageOperation& operation, const ImageAccess& access, const ImageView& view,
             abi::SamplerKey sampler, const ir::Attributes& memory) {
  switch (operation.op) {
    case Op::image_sample: return sample(b, view, sampler, access, operation.arrayed);
    case Op::image_gather: return gather(b, view, sampler, access, operation.arrayed, operation.variant);
    case Op::image_lod: return query_lod(b, view, sampler, access);
    case Op::image_fetch: return load(b, view, access, {{Attribute::reorderable}});
    case Op::image_load: return load(b, view, access, memory);
    case Op::image_store: store(b, view, access, memory); return {};
    case Op::image_atomic: return atomic(b, view, access, static_cast<ir::Atomic>(operation.variant));
    case Op::image_size: return size(b, view, access);
    case Op::image_levels: return {view.level_count()};
    case Op::image_samples: return {view.sample_count()};
    default: fail("{} is not an image operation", ir::op_info(operation.op).name);
  }
}

}  // namespace

Values build_image_operation(Builder& b, const ImageOperation& operation, const ImageAccess& access,
                             abi::ImageKey image, abi::SamplerKey sampler, const ir::Attributes& memory) {
  Values results;
  // A descriptor that the shader never reaches may hold anything, so a key that makes no sense counts as null.
  if (image.format < abi::all_formats().size() && abi::all_formats()[image.format].block_bytes != 0) {
    results = build(b, operation, access, ImageView(b, access.image, image, operation.dimension), sampler, memory);
  }
  results.resize(4, b.zero(kU32));
  return results;
}

}  // namespace tachylite::library
