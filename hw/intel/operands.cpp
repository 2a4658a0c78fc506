#include "hw/intel/operands.h"

#include <cstddef>

namespace tachylite::intel {
namespace {

/// A sign, three bits of exponent and four of fraction, with no denormals.
uint32_t widen_byte_float(uint32_t bits) {
  const uint32_t sign = (bits & 0x80) << 24;
  return (bits & 0x7f) == 0 ? sign : sign | (((bits & 0x7f) << 19) + (124U << 23));
}

}  // namespace

uint64_t immediate_element(const Operand& operand, unsigned channel) {
  const uint64_t nibble = operand.bits >> channel % 8 * 4 & 15;
  switch (operand.type) {
    case Type::uv: return nibble;
    case Type::v: return sign_extend(nibble, 4) & 0xffff;
    case Type::vf: return widen_byte_float(operand.bits >> channel % 4 * 8 & 0xff);
    default: return operand.bits;
  }
}

uint32_t grouped_predicate(const Instruction& in, const State& state) {
  const uint32_t own = flag_bits(state, in.flag);
  const uint32_t other = flag_bits(state, in.flag ^ 2);
  if (in.predicate == Predicate::anyv) return own | other;
  if (in.predicate == Predicate::allv) return own & other;
  const unsigned kind = static_cast<unsigned>(in.predicate) - static_cast<unsigned>(Predicate::any2h);
  const unsigned width = 2 << kind / 2;
  uint32_t result = 0;
  for (unsigned first = 0; first < kMaxChannels; first += width) {
    const auto group = static_cast<uint32_t>(low_bits(width) << first);
    if (kind % 2 == 0 ? (own & group) != 0 : (own & group) == group) result |= group;
  }
  return result;
}

std::optional<unsigned> state_offset(const Operand& operand, unsigned size_bytes) {
  const auto within = [&](size_t start, size_t size, unsigned register_bytes) -> std::optional<unsigned> {
    const unsigned offset = operand.number * register_bytes + operand.offset_bytes;
    if (operand.indirect || offset + size_bytes > size) return std::nullopt;
    return start + offset;
  };
  switch (operand.file) {
    case File::general: return within(offsetof(State, general), sizeof(State::general), kRegisterBytes);
    case File::address: return within(offsetof(State, address), sizeof(State::address), kRegisterBytes);
    case File::flag: return within(offsetof(State, flags), sizeof(State::flags), 4);
    case File::control: return within(offsetof(State, control), sizeof(State::control), kRegisterBytes);
    case File::state: return within(offsetof(State, status), sizeof(State::status), kRegisterBytes);
    case File::notification: return within(offsetof(State, notification), sizeof(State::notification), 4);
    case File::channel_enable: return within(offsetof(State, active), sizeof(State::active), 4);
    default: return std::nullopt;
  }
}

unsigned element_offset(const Operand& operand, bool is_destination, unsigned channel, const State& state) {
  const unsigned size = size_of(operand.type);
  const Region& region = operand.region;
  const bool by_rows = region.vertical == Region::kAddressPerRow;
  const unsigned within = is_destination ? channel * destination_stride(operand) * size
                          : by_rows      ? channel % region.width * region.horizontal * size
                                         : source_offset(operand, channel);
  if (operand.indirect) {
    const unsigned word = operand.offset_bytes / 2 + (by_rows ? channel / region.width : 0);
    return (state.address[word % state.address.size()] + operand.displacement_bytes + within) % kGeneralBytes;
  }
  const std::optional<unsigned> start = state_offset(operand, within + size);
  if (!start || (is_destination && operand.file == File::channel_enable)) {
    fail("{} has no element for channel {} to {}", register_text(operand), channel, is_destination ? "write" : "read");
  }
  return *start + within;
}

uint64_t read_bits(const Site& site, const Operand& operand, unsigned channel, const State& state) {
  switch (operand.file) {
    case File::immediate: return immediate_element(operand, channel);
    case File::null: return 0;
    case File::instruction_pointer: return site.address;
    default:
      const uint8_t* const bytes = bytes_of(state) + element_offset(operand, false, channel, state);
      return load<uint64_t>(bytes) & low_bits(8 * size_of(operand.type));
  }
}

unsigned accumulator_index(const Operand& operand, bool is_destination, unsigned channel) {
  const unsigned size = size_of(operand.type);
  const unsigned start = (operand.file == File::accumulator ? operand.number * kRegisterBytes : 0) +
                         (operand.indirect ? 0 : operand.offset_bytes);
  const unsigned within =
      is_destination ? channel * destination_stride(operand) * size : source_offset(operand, channel);
  return (start + within) / size % kMaxChannels;
}

}  // namespace tachylite::intel
