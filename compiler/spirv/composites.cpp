// Building, copying and taking apart vectors, matrices, arrays and structures.
#include <algorithm>

#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

/// Where a path of indices leads among a value's leaves.
struct Place {
  const Type* type = nullptr;
  uint64_t first_leaf = 0;
  std::optional<uint32_t> component;
};

Place find_place(const Type& whole, std::span<const uint32_t> path) {
  Place place{&whole};
  for (const uint32_t index : path) {
    const Type& part = place.type->part(index);
    if (place.type->is_composite()) {
      place.first_leaf += place.type->first_leaf(index);
    } else {
      place.component = index;
    }
    place.type = &part;
  }
  return place;
}

void read_construct(Reader& r, const Instruction& in) {
  const Type& type = r.result_type();
  Values leaves;
  if (!type.is_composite()) {
    for (const Id part : in.operands) leaves.push_back(r.value(part));
    return r.define(r.b.vec(leaves));
  }
  for (uint32_t index = 0; index < in.size(); ++index) {
    for (Value* leaf : r.leaves(in[index], type.part(index))) leaves.push_back(leaf);
  }
  r.define(std::move(leaves));
}

void read_extract(Reader& r, const Instruction& in) {
  const Object& whole = r.object(in[0]);
  const Type& type = r.result_type();
  const Place place = find_place(*whole.type, in.from(1));
  expect_same_shape(*place.type, type);

  if (whole.constant != nullptr) {
    const Constant* part = whole.constant;
    for (const uint32_t index : in.from(1)) part = &constant_part(r, *part, index);
    return r.define(in.result, {.type = &type, .constant = part});
  }
  if (whole.home != nullptr) {
    Pointer part{whole.home, whole.type, whole.access};
    for (const uint32_t index : in.from(1)) part = pointer_to_part(r, part, index);
    Object stored{.type = &type, .home = part.ref, .access = part.access};
    return is_large(type) ? r.define(in.result, std::move(stored)) : r.define(r.leaves(stored));
  }
  if (place.component) return r.define(r.b.extract(whole.leaves[place.first_leaf], *place.component));
  if (!whole.type->is_composite()) fail("%{} is not a composite", in[0]);
  const auto first = whole.leaves.begin() + place.first_leaf;
  r.define(Values(first, first + type.leaf_count));
}

void read_insert(Reader& r, const Instruction& in) {
  Values leaves = r.leaves(in[1], r.result_type());
  const Place place = find_place(r.result_type(), in.from(2));
  Values part = r.leaves(in[0], *place.type);
  if (place.component) {
    Values components = r.b.components(leaves[place.first_leaf]);
    components[*place.component] = part.front();
    part = {r.b.vec(components)};
  }
  std::ranges::copy(part, leaves.begin() + place.first_leaf);
  r.define(std::move(leaves));
}

void read_shuffle(Reader& r, const Instruction& in) {
  Value* first = r.value(in[0]);
  Value* second = r.value(in[1]);
  const unsigned first_count = first->type().components;
  Values chosen;
  for (const uint32_t index : in.from(2)) {
    constexpr uint32_t kUndefined = UINT32_MAX;
    chosen.push_back(index == kUndefined   ? r.b.zero(first->type().scalar())
                     : index < first_count ? r.b.extract(first, index)
                                           : r.b.extract(second, index - first_count));
  }
  r.define(r.b.vec(chosen));
}

void read_copy(Reader& r, const Instruction& in) {
  Object copy = r.object(in[0]);
  r.spend(copy.leaves.size());
  expect_same_shape(*copy.type, r.result_type());
  if (copy.type->kind == Type::Kind::pointer) expect_same_shape(*copy.type->element, *r.result_type().element);
  copy.type = &r.result_type();
  r.define(in.result, std::move(copy));
}

void read_select(Reader& r, const Instruction& in) {
  Value* condition = r.value(in[0]);
  Values leaves = r.leaves(in[1], r.result_type());
  const Values others = r.leaves(in[2], r.result_type());
  for (size_t index = 0; index < leaves.size(); ++index) {
    leaves[index] = r.b.select(condition, leaves[index], others[index]);
  }
  r.define(std::move(leaves));
}

}  // namespace

bool read_composite(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpCompositeConstruct: read_construct(r, in); break;
    case spv::OpCompositeExtract: read_extract(r, in); break;
    case spv::OpCompositeInsert: read_insert(r, in); break;
    case spv::OpVectorShuffle: read_shuffle(r, in); break;
    case spv::OpVectorExtractDynamic: {
      Value* vector = r.value(in[0]);
      r.define(r.b.extract_dynamic(vector, r.signed32(in[1])));
      break;
    }
    case spv::OpVectorInsertDynamic: {
      Value* vector = r.value(in[0]);
      Value* scalar = r.value(in[1], vector->type().scalar());
      r.define(r.b.insert_dynamic(vector, r.signed32(in[2]), scalar));
      break;
    }
    case spv::OpCopyObject:
    case spv::OpCopyLogical: read_copy(r, in); break;
    case spv::OpSelect: read_select(r, in); break;
    default: return false;
  }
  return true;
}

}  // namespace tachylite::spirv
