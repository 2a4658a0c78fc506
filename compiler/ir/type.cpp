#include "compiler/ir/type.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/bits.h"

namespace tachylite::ir {
namespace {

constexpr uint64_t kMaxScalarCount = uint64_t{1} << 32;

/// Parts are interned already, so their addresses stand for them.
std::vector<uint64_t> key_of(const DataType& type) {
  std::vector<uint64_t> key = {static_cast<uint64_t>(type.form),
                               static_cast<uint64_t>(type.value.kind),
                               type.value.bits,
                               type.value.components,
                               static_cast<uint64_t>(type.value.storage),
                               address_of(type.value.pointee),
                               address_of(type.element),
                               type.length,
                               type.stride_bytes};
  for (const Member& member : type.members) {
    key.push_back(address_of(member.type));
    key.push_back(member.attributes.entries().size());
    for (const auto& [attribute, value] : member.attributes.entries()) {
      key.push_back(static_cast<uint64_t>(attribute) << 32 | value);
    }
  }
  return key;
}

}  // namespace

struct TypeTable::State {
  std::mutex mutex;
  std::map<std::vector<uint64_t>, DataType> types;
};

TypeTable::TypeTable() : state_(std::make_unique<State>()) {}
TypeTable::~TypeTable() = default;

const DataType* TypeTable::intern(DataType type) {
  std::vector<uint64_t> key = key_of(type);
  type.scalar_count = std::min(type.scalar_count, kMaxScalarCount);
  const std::lock_guard lock(state_->mutex);
  return &state_->types.try_emplace(std::move(key), std::move(type)).first->second;
}

const DataType* TypeTable::value(Type type, uint32_t stride_bytes) {
  return intern({.value = type, .stride_bytes = stride_bytes, .scalar_count = type.components});
}

const DataType* TypeTable::array(const DataType* element, uint32_t length, uint32_t stride_bytes) {
  return intern({.form = DataType::Form::array,
                 .element = element,
                 .length = length,
                 .stride_bytes = stride_bytes,
                 .scalar_count = element->scalar_count * length});
}

const DataType* TypeTable::structure(std::vector<Member> members) {
  uint64_t scalar_count = 0;
  for (const Member& member : members) scalar_count += member.type->scalar_count;
  return intern({.form = DataType::Form::structure, .members = std::move(members), .scalar_count = scalar_count});
}

const DataType* TypeTable::opaque(DataType::Form form) {
  const Type handle = kU64.vector(form == DataType::Form::sampled_image ? 2 : 1);
  return intern({.form = form, .value = handle, .scalar_count = handle.components});
}

}  // namespace tachylite::ir
