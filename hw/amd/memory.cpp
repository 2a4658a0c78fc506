// The general code of loads, stores and atomics: a lane at a time, and a word of it at a time.
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "base/bits.h"
#include "hw/amd/decoded.h"

namespace tachylite::amd {
namespace {

/// Where an element is. Without bytes it is out of bounds, so that it reads as 0 and is not written.
struct Place {
  std::byte* bytes = nullptr;
  uint64_t address = 0;
};

Place reach(Context& context, uint64_t address, uint64_t size_bytes, bool writes) {
  const sim::Region* region = context.find_region(address);
  const bool is_inside = region != nullptr && region->holds(address, size_bytes);
  if (is_inside && (region->writable || !writes)) return {region->bytes + (address - region->address), address};
  throw Fault{fmt::format("a {} of {} bytes at {:#x}, which is {}", writes ? "store" : "load", size_bytes, address,
                          is_inside ? "read-only" : "outside memory"),
              address};
}

void note(const Context& context, Place place, uint64_t value, unsigned size_bytes, bool is_store) {
  if (context.transfers == nullptr || place.bytes == nullptr) return;
  context.transfers->push_back({place.address, value, static_cast<uint8_t>(size_bytes), is_store});
}

template <typename T>
uint64_t update(std::byte* bytes, Meaning meaning, uint64_t b, uint64_t c, uint64_t& stored) {
  const std::atomic_ref<T> word(*reinterpret_cast<T*>(bytes));
  T old = word.load();
  bool flag = false;
  do {
    stored = static_cast<T>(meaning(old, b, c, flag, 0));
  } while (!word.compare_exchange_weak(old, static_cast<T>(stored)));
  return old;
}

class Access {
 public:
  Access(Context& context, const Op& op)
      : context_(context),
        op_(op),
        instruction_(op.detail->instruction),
        row_(*op.detail->row),
        element_bytes_(bytes_of(row_.sources[0])),
        writes_(row_.sources[1] != Type::No) {}

  void run(unsigned lane) {
    lane_ = lane;
    // The destination may be the address.
    const uint32_t* words = context_.at(op_.sources[0]) + lane;
    const bool has_two = row_.format == Format::flat || (instruction_.idxen && instruction_.offen) ||
                         (row_.format == Format::global && !instruction_.sources[2].is_present());
    address_ = words[0] | (has_two ? uint64_t{words[context_.size]} << 32 : 0);
    if (row_.kind == Kind::atomic) return atomic();
    if (row_.kind != Kind::pair && row_.kind != Kind::strided_pair) return transfer(instruction_.immediate, 0);
    const unsigned scale = element_bytes_ * (row_.kind == Kind::strided_pair ? 64 : 1);
    for (unsigned n = 0; n < 2; ++n) transfer((instruction_.immediate >> 8 * n & 255) * scale, n);
  }

 private:
  Place in_lds(uint32_t offset, unsigned size_bytes) const {
    if (uint64_t{offset} + size_bytes > context_.lds.size()) return {};
    return {context_.lds.data() + offset, kSharedAperture + offset};
  }

  Place in_scratch(uint32_t offset, unsigned size_bytes) const {
    const Wave& wave = *context_.wave;
    if (uint64_t{offset} + size_bytes > wave.scratch_bytes) {
      throw Fault{fmt::format("scratch offset {:#x} is past the lane's {} bytes", offset, wave.scratch_bytes)};
    }
    const uint64_t address = wave.flat_scratch + (uint64_t{offset} / 4 * context_.size + lane_) * 4 + offset % 4;
    return reach(context_, address, size_bytes, writes_);
  }

  Place in_buffer(int64_t constant, unsigned size_bytes) const {
    const Resource resource{context_.at(op_.sources[2])};
    const Operand soffset = instruction_.sources[3];
    const uint64_t scalar = soffset.is_inline_constant() ? value_of(soffset, Type::U32) : context_.s[soffset.code];
    const uint64_t index =
        (instruction_.idxen ? static_cast<uint32_t>(address_) : 0) + (resource.adds_lane() ? lane_ : 0);
    const uint64_t offset = static_cast<uint32_t>((!instruction_.offen  ? 0
                                                   : instruction_.idxen ? address_ >> 32
                                                                        : address_) +
                                                  constant);
    const uint64_t stride = resource.stride();
    const bool is_swizzled = resource.is_swizzled() && (stride != 0 || resource.adds_lane());
    const bool has_record = index < resource.records();
    const std::array<bool, 4> is_inside = {has_record && offset < stride, has_record, resource.records() != 0,
                                           is_swizzled && stride != 0
                                               ? has_record && offset + size_bytes <= stride
                                               : offset + scalar + size_bytes <= resource.records()};
    if (!resource.is_bound() || !is_inside[resource.bounds_rule()]) return {};
    const uint64_t group = resource.index_stride();
    const uint64_t place = is_swizzled
                               ? (index / group * stride + offset / 4 * 4) * group + index % group * 4 + offset % 4
                               : index * stride + offset;
    return reach(context_, resource.base() + scalar + place, size_bytes, writes_);
  }

  Place locate(int64_t offset, unsigned size_bytes) const {
    const uint64_t address = address_ + offset;
    switch (row_.format) {
      case Format::ds: return in_lds(static_cast<uint32_t>(address), size_bytes);
      case Format::mubuf: return in_buffer(offset, size_bytes);
      case Format::scratch:
        return in_scratch(static_cast<uint32_t>(address + *context_.at(op_.sources[2])), size_bytes);
      case Format::global: return reach(context_, address + context_.pair(op_.sources[2]), size_bytes, writes_);
      default:
        if (address_ >> 32 == kSharedAperture >> 32) return in_lds(static_cast<uint32_t>(address), size_bytes);
        if (address_ >> 32 == kPrivateAperture >> 32) return in_scratch(static_cast<uint32_t>(address), size_bytes);
        return reach(context_, address, size_bytes, writes_);
    }
  }

  /// Scratch keeps a lane's words apart, so bytes that cross a word's end are not next to each other.
  bool is_split(int64_t offset, unsigned size_bytes) const {
    if (row_.format == Format::ds || row_.format == Format::global || size_bytes == 1) return false;
    if (row_.format == Format::flat && address_ >> 32 != kPrivateAperture >> 32) return false;
    if (row_.format == Format::mubuf && !Resource{context_.at(op_.sources[2])}.is_swizzled()) return false;
    return locate(offset + size_bytes - 1, 1).address != locate(offset, 1).address + size_bytes - 1;
  }

  /// Stores `value` or loads it.
  uint32_t move(int64_t offset, unsigned size_bytes, uint32_t value) const {
    if (is_split(offset, size_bytes)) {
      uint32_t whole = 0;
      for (unsigned n = 0; n < size_bytes; ++n) whole |= move(offset + n, 1, value >> 8 * n) << 8 * n;
      return whole;
    }
    const Place place = locate(offset, size_bytes);
    value &= low_bits(8 * size_bytes);
    if (place.bytes != nullptr && writes_) std::memcpy(place.bytes, &value, size_bytes);
    if (place.bytes != nullptr && !writes_) std::memcpy(&value, place.bytes, size_bytes);
    note(context_, place, value, size_bytes, writes_);
    return value;
  }

  /// `element` is 1 for the second of a pair.
  void transfer(int64_t offset, unsigned element) const {
    const unsigned size_bytes = std::min(element_bytes_, 4u), words = (element_bytes_ + 3) / 4;
    const unsigned shift = row_.kind == Kind::load_high || row_.kind == Kind::store_high ? 16 : 0;
    for (unsigned word = 0; word < words; ++word, offset += 4) {
      if (writes_) {
        move(offset, size_bytes, context_.at(op_.sources[1 + element])[word * context_.size + lane_] >> shift);
        continue;
      }
      uint32_t value = move(offset, size_bytes, 0);
      if (is_signed(row_.sources[0])) value = static_cast<uint32_t>(sign_extend(value, 8 * size_bytes));
      uint32_t& to = context_.v[op_.destination + (element * words + word) * context_.size + lane_];
      to = row_.result == Type::U16 ? (to & ~(0xffffu << shift)) | (value & 0xffff) << shift : value;
    }
  }

  void atomic() const {
    const bool is_wide = element_bytes_ == 8;
    const auto read = [&](const uint32_t* words) {
      return words[lane_] | (is_wide ? uint64_t{words[context_.size + lane_]} << 32 : 0);
    };
    const uint32_t* data = context_.at(op_.sources[1]);
    const uint64_t b = read(data);
    const uint64_t c = row_.sources[2] == Type::No ? 0
                       : row_.format == Format::ds ? read(context_.at(op_.sources[2]))
                                                   : read(data + element_bytes_ / 4 * context_.size);
    Place place = locate(instruction_.immediate, element_bytes_);
    if (const uint64_t excess = place.address % element_bytes_; excess != 0) {
      // LDS ignores the low bits of an atomic's address.
      if (place.address >> 32 != kSharedAperture >> 32)
        throw Fault{fmt::format("an atomic at {:#x}, which is not aligned", place.address)};
      place = {place.bytes - excess, place.address - excess};
    }
    uint64_t old = 0, stored = 0;
    if (place.bytes != nullptr) {
      old = (is_wide ? update<uint64_t> : update<uint32_t>)(place.bytes, meaning_of(instruction_.opcode), b, c, stored);
    }
    note(context_, place, stored, element_bytes_, true);
    if (!instruction_.destination.is_present()) return;
    context_.v[op_.destination + lane_] = static_cast<uint32_t>(old);
    if (is_wide) context_.v[op_.destination + context_.size + lane_] = static_cast<uint32_t>(old >> 32);
  }

  Context& context_;
  const Op& op_;
  const Instruction& instruction_;
  const OpcodeInfo& row_;
  const unsigned element_bytes_;
  const bool writes_;
  unsigned lane_ = 0;
  /// The lane's address registers.
  uint64_t address_ = 0;
};

}  // namespace

const Op* run_vector_memory(Context& context, const Op* op) {
  const uint64_t lanes = context.exec();
  Access access(context, *op);
  for (uint64_t left = lanes; left != 0; left &= left - 1) access.run(std::countr_zero(left));
  context.issue(op, lanes);
  return op + 1;
}

const Op* run_scalar_memory(Context& context, const Op* op) {
  const OpcodeInfo& row = *op->detail->row;
  context.issue(op, ~uint64_t{0});
  if (row.kind == Kind::special) {
    context.set_pair(op->destination, context.clock);
    return context.leave(op + 1);
  }
  const uint64_t offset = uint64_t{*context.at(op->sources[1])} + op->detail->instruction.immediate;
  const unsigned wanted = bytes_of(row.result) / 4;
  unsigned count = wanted;
  uint64_t base = context.pair(op->sources[0]);
  if (row.is_scalar_buffer_load()) {
    const Resource resource{context.at(op->sources[0])};
    const uint64_t limit = uint64_t{resource.records()} * std::max(resource.stride(), 1u),
                   first = offset & ~uint64_t{3};
    count = static_cast<unsigned>(std::min<uint64_t>(wanted, (limit - std::min(limit, first)) / 4));
    base = resource.base();
  }
  // The compiler may widen a scalar load past its data, knowing that it stays in the page. So only the first word
  // faults.
  Place place;
  if (count != 0) {
    place = reach(context, (base + offset) & ~uint64_t{3}, 1, false);
    const sim::Region& region = context.last_region;
    if (!region.holds(place.address, 4 * count)) {
      const uint64_t rest = region.address + region.size_bytes - place.address;
      std::fill_n(context.s + op->destination, wanted, 0);
      std::memcpy(context.s + op->destination, place.bytes, rest);
      note(context, place, 0, static_cast<unsigned>(rest), false);
      return op + 1;
    }
  }
  uint32_t* to = context.s + op->destination;
  for (unsigned n = 0; n < wanted; ++n) {
    uint32_t word = 0;
    if (n < count) std::memcpy(&word, place.bytes + 4 * n, 4);
    to[n] = word;
  }
  note(context, place, 0, 4 * count, false);
  return op + 1;
}

const Op* run_fence(Context& /*context*/, const Op* op) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  return op + 1;
}

}  // namespace tachylite::amd
