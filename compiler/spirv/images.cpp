// Sampling, reading, writing and querying images.
#include "compiler/ir/image_access.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using ir::Dimension;
using Kind = Type::Kind;

/// An image operand, and the access that is being put together for it.
struct Image {
  const Type* type = nullptr;
  Access memory;
  ir::ImageAccess access;
  /// Whether narrower integer texels are sign-extended.
  bool is_signed = false;

  Dimension dimension() const { return type->image.get<Dimension>(Attribute::dimension); }
  unsigned layers() const { return type->image.get(Attribute::arrayed); }
  bool is_multisampled() const { return type->image.has(Attribute::multisampled); }
  /// Without the layer.
  unsigned axes() const {
    if (dimension() == Dimension::d1 || dimension() == Dimension::buffer) return 1;
    return dimension() == Dimension::d3 || dimension() == Dimension::cube ? 3 : 2;
  }
  /// A cube's face and layer share an integer coordinate.
  unsigned integer_coordinates() const { return dimension() == Dimension::cube ? 3 : axes() + layers(); }
};

Image image_operand(Reader& r, Id id, Kind kind) {
  const Object& object = r.object(id);
  if (object.type->kind != kind) fail("%{} is not {}", id, kind == Kind::image ? "an image" : "a sampled image");
  Value* handles = r.leaves(object).front();
  Image image{.type = kind == Kind::image ? object.type : object.type->element, .memory = object.access};
  image.is_signed = image.type->element->is_signed;
  image.access.image = r.b.extract(handles, 0);
  if (kind == Kind::sampled_image) image.access.sampler = r.b.extract(handles, 1);
  return image;
}

/// A coordinate may have more components than its image needs.
Value* coordinate_operand(Reader& r, Id id, unsigned count, bool is_float) {
  const unsigned given = r.object(id).type->leaf.components;
  return r.b.slice(is_float ? r.float32(id, given) : r.signed32(id, given), 0, count);
}

void read_gather_offsets(Reader& r, Id id, ir::ImageAccess& access) {
  const Values offsets = r.leaves(r.object(id));
  if (offsets.size() != 4) fail("%{} is not four offsets", id);
  for (const unsigned axis : {0, 1}) {
    Values along;
    for (Value* offset : offsets) along.push_back(r.b.i2i(r.b.extract(offset, axis), ir::kU32));
    (axis == 0 ? access.offsets_x : access.offsets_y) = r.b.vec(along);
  }
}

/// Which optional operands an operation takes, besides those that only describe memory.
uint32_t allowed_operands(Op op) {
  constexpr uint32_t kOffset = uint32_t{spv::ImageOperandsConstOffsetMask} | spv::ImageOperandsOffsetMask;
  constexpr uint32_t kTexel = spv::ImageOperandsSampleMask;
  switch (op) {
    case Op::image_sample:
      return kOffset | spv::ImageOperandsBiasMask | spv::ImageOperandsLodMask | spv::ImageOperandsGradMask |
             spv::ImageOperandsMinLodMask;
    case Op::image_gather: return kOffset | spv::ImageOperandsConstOffsetsMask;
    case Op::image_fetch: return kOffset | kTexel | spv::ImageOperandsLodMask;
    default: return kTexel;
  }
}

void read_image_operands(Reader& r, const Instruction& in, size_t index, Op op, Image& image) {
  const uint32_t mask = index < in.size() ? in[index++] : 0;
  const auto has = [&](uint32_t bits) { return (mask & bits) != 0; };
  constexpr uint32_t kCoherent = uint32_t{spv::ImageOperandsMakeTexelAvailableMask} |
                                 spv::ImageOperandsMakeTexelVisibleMask | spv::ImageOperandsVolatileTexelMask;
  constexpr uint32_t kDescriptive = kCoherent | spv::ImageOperandsNonPrivateTexelMask |
                                    spv::ImageOperandsSignExtendMask | spv::ImageOperandsZeroExtendMask |
                                    spv::ImageOperandsNontemporalMask;
  if (has(~(kDescriptive | allowed_operands(op)))) fail("it cannot take the image operands {:#x}", mask);
  if (has(spv::ImageOperandsSampleMask) != image.is_multisampled()) {
    fail("a multisampled image needs a Sample operand, and no other takes one");
  }

  // The operands follow in the order of their bits.
  ir::ImageAccess& access = image.access;
  if (has(spv::ImageOperandsBiasMask)) access.bias = r.float32(in[index++]);
  if (has(spv::ImageOperandsLodMask))
    access.lod = op == Op::image_sample ? r.float32(in[index++]) : r.signed32(in[index++]);
  if (has(spv::ImageOperandsGradMask)) {
    access.ddx = r.float32(in[index++], image.axes());
    access.ddy = r.float32(in[index++], image.axes());
  }
  if (has(spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask)) {
    access.offset = coordinate_operand(r, in[index++], image.axes(), false);
  }
  if (has(spv::ImageOperandsConstOffsetsMask)) read_gather_offsets(r, in[index++], access);
  if (has(spv::ImageOperandsSampleMask)) access.sample = r.signed32(in[index++]);
  if (has(spv::ImageOperandsMinLodMask)) access.min_lod = r.float32(in[index]);

  image.memory.coherent |= has(kCoherent);
  image.memory.aliased |= has(spv::ImageOperandsNonPrivateTexelMask);
  image.is_signed =
      has(spv::ImageOperandsSignExtendMask) || (image.is_signed && !has(spv::ImageOperandsZeroExtendMask));
}

Value* build(Reader& r, Op op, ir::Type type, const Image& image, ir::Attributes attributes = {}) {
  attributes.merge(image.type->image);
  return ir::build_image_op(r.b, op, type, image.access, std::move(attributes));
}

/// The IR's texels have 32-bit components.
ir::Type texel_type(ir::Type given, unsigned components) {
  if (given.is_bool() || given.bits > 32) fail("texels of this type are not supported");
  return ir::Type{given.kind, 32}.vector(components);
}

Value* resized(Reader& r, Value* texel, ir::Type type, bool is_signed) {
  return r.b.convert(type.is_float() ? Op::f2f : is_signed ? Op::i2i : Op::u2u, texel, type);
}

void define_texel(Reader& r, Op op, const Image& image, ir::Attributes attributes = {}) {
  const ir::Type result = r.result_value_type();
  const bool is_scalar = op == Op::image_sample && image.access.compare != nullptr;
  Value* texel = build(r, op, texel_type(result, is_scalar ? 1 : 4), image, std::move(attributes));
  r.define(resized(r, r.b.slice(texel, 0, result.components), result, image.is_signed));
}

void set_stored_texel(Reader& r, Image& image, Value* given) {
  Values components = r.b.components(resized(r, given, texel_type(given->type(), 1), image.is_signed));
  components.resize(4, r.b.zero(components.front()->type()));
  image.access.value = r.b.vec(components);
}

Image filtered_image(Reader& r, Id id) {
  const Image image = image_operand(r, id, Kind::sampled_image);
  if (image.dimension() == Dimension::buffer || image.dimension() == Dimension::subpass || image.is_multisampled()) {
    fail("an image of type %{} cannot be sampled", image.type->id);
  }
  return image;
}

void read_sample(Reader& r, const Instruction& in) {
  // The eight opcodes count through: implicit or explicit, then comparing or not, then projective or not.
  const unsigned variant = in.opcode - spv::OpImageSampleImplicitLod;
  const bool is_explicit = (variant & 1) != 0;
  const bool compares = (variant & 2) != 0;
  const bool projects = (variant & 4) != 0;

  Image image = filtered_image(r, in[0]);
  const unsigned count = image.axes() + image.layers();
  Value* coordinate = coordinate_operand(r, in[1], count + (projects ? 1 : 0), true);
  image.access.coordinate = r.b.slice(coordinate, 0, count);
  if (projects) image.access.projector = r.b.extract(coordinate, count);
  if (compares) image.access.compare = r.float32(in[2]);
  read_image_operands(r, in, compares ? 3 : 2, Op::image_sample, image);
  if (is_explicit != (image.access.lod != nullptr || image.access.ddx != nullptr)) {
    fail("an explicit level needs a Lod or Grad operand, and an implicit one takes neither");
  }
  if (!is_explicit) r.require_stage(ir::Stage::fragment);
  define_texel(r, Op::image_sample, image);
}

void read_gather(Reader& r, const Instruction& in) {
  Image image = filtered_image(r, in[0]);
  if (image.dimension() != Dimension::d2 && image.dimension() != Dimension::cube) fail("it needs a 2D or cube image");
  image.access.coordinate = coordinate_operand(r, in[1], image.axes() + image.layers(), true);
  uint64_t component = 0;
  if (in.opcode == spv::OpImageDrefGather) {
    image.access.compare = r.float32(in[2]);
  } else {
    component = r.constant(in[2]);
    if (component > 3) fail("a texel has no component {}", component);
  }
  read_image_operands(r, in, 3, Op::image_gather, image);
  define_texel(r, Op::image_gather, image, {{Attribute::component, component}});
}

void read_texel_access(Reader& r, const Instruction& in, Op op) {
  Image image = image_operand(r, in[0], Kind::image);
  if (image.dimension() == Dimension::subpass) {
    r.require_stage(ir::Stage::fragment);
    if (op != Op::image_load) fail("an input attachment can only be read");
  }
  image.access.coordinate = coordinate_operand(r, in[1], image.integer_coordinates(), false);
  read_image_operands(r, in, op == Op::image_store ? 3 : 2, op, image);
  if (op != Op::image_store)
    return define_texel(r, op, image, op == Op::image_load ? image.memory.for_load() : ir::Attributes());
  set_stored_texel(r, image, r.value(in[2]));
  build(r, op, ir::kVoid, image, image.memory.for_store());
}

void read_query(Reader& r, const Instruction& in, Op op) {
  Image image = image_operand(r, in[0], Kind::image);
  if (in.opcode == spv::OpImageQuerySizeLod) image.access.lod = r.signed32(in[1]);
  const unsigned extents = (image.dimension() == Dimension::cube ? 2 : image.axes()) + image.layers();
  Value* answer = build(r, op, ir::kU32.vector(op == Op::image_size ? extents : 1), image);
  r.define(r.b.u2u(answer, r.result_value_type()));
}

void read_lod_query(Reader& r, const Instruction& in) {
  r.require_stage(ir::Stage::fragment);
  Image image = filtered_image(r, in[0]);
  Values coordinate = {coordinate_operand(r, in[1], image.axes(), true)};
  if (image.layers() != 0) coordinate.push_back(r.b.f32(0));
  image.access.coordinate = r.b.vec(coordinate);
  r.define(r.b.f2f(build(r, Op::image_lod, ir::kF32.vector(2), image), r.result_value_type()));
}

void read_texel_pointer(Reader& r, const Instruction& in) {
  const Pointer pointer = r.pointer(in[0]);
  const Image image{.type = pointer.pointee};
  if (image.type->kind != Kind::image || image.dimension() == Dimension::subpass) {
    fail("%{} does not point to a storage image", in[0]);
  }
  const Type& type = r.result_type();
  if (type.kind != Kind::pointer || type.storage_class != spv::StorageClassImage)
    fail("its type is not a texel pointer");
  Values leaves;
  load_leaves(r, pointer, leaves);
  leaves.push_back(coordinate_operand(r, in[1], image.integer_coordinates(), false));
  leaves.push_back(image.is_multisampled() ? r.signed32(in[2]) : nullptr);
  r.define(in.result, {.type = &type, .leaves = std::move(leaves), .image = image.type});
}

void read_sampled_image(Reader& r, const Instruction& in) {
  const Image image = image_operand(r, in[0], Kind::image);
  const Object& sampler = r.object(in[1]);
  if (sampler.type->kind != Kind::sampler) fail("%{} is not a sampler", in[1]);
  r.define(r.b.vec({image.access.image, r.leaves(sampler).front()}));
}

}  // namespace

Value* access_texel(Reader& r, const Object& texel, std::optional<ir::Atomic> atomic, Value* value, Value* comparator) {
  Image image{.type = texel.image,
              .access = {.image = texel.leaves[0], .coordinate = texel.leaves[1], .sample = texel.leaves[2]}};
  const ir::Type type = texel_type(texel.type->element->leaf, 1);
  if (value == nullptr) return r.b.extract(build(r, Op::image_load, type.vector(4), image, {{Attribute::coherent}}), 0);
  if (!atomic) {
    set_stored_texel(r, image, value);
    return build(r, Op::image_store, ir::kVoid, image, {{Attribute::coherent}});
  }
  image.access.value = value;
  image.access.comparator = comparator;
  return build(r, Op::image_atomic, type, image, {{Attribute::atomic, *atomic}});
}

bool read_image(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpSampledImage: read_sampled_image(r, in); break;
    case spv::OpImage: r.define(image_operand(r, in[0], Kind::sampled_image).access.image); break;
    case spv::OpImageTexelPointer: read_texel_pointer(r, in); break;
    case spv::OpImageGather:
    case spv::OpImageDrefGather: read_gather(r, in); break;
    case spv::OpImageFetch: read_texel_access(r, in, Op::image_fetch); break;
    case spv::OpImageRead: read_texel_access(r, in, Op::image_load); break;
    case spv::OpImageWrite: read_texel_access(r, in, Op::image_store); break;
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod: read_query(r, in, Op::image_size); break;
    case spv::OpImageQueryLevels: read_query(r, in, Op::image_levels); break;
    case spv::OpImageQuerySamples: read_query(r, in, Op::image_samples); break;
    case spv::OpImageQueryLod: read_lod_query(r, in); break;
    default:
      if (in.opcode < spv::OpImageSampleImplicitLod || in.opcode > spv::OpImageSampleProjDrefExplicitLod) return false;
      read_sample(r, in);
  }
  return true;
}

}  // namespace tachylite::spirv
