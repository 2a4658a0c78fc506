// Which channels of an instruction are enabled, and where each one's operands are.
#pragma once

#include <cstdint>
#include <optional>

#include "base/bits.h"
#include "hw/intel/decoded.h"

namespace tachylite::intel {

inline uint32_t channel_bits(const Instruction& in) { return static_cast<uint32_t>((uint64_t{1} << in.size) - 1); }

/// The flag's bit for each of the thread's channels.
inline uint32_t flag_bits(const State& state, unsigned flag) {
  return state.flags[flag] | uint32_t{state.flags[flag ^ 1]} << 16;
}

uint32_t grouped_predicate(const Instruction& in, const State& state);

/// These two have a bit for each of the instruction's own channels.
inline uint32_t predicate_of(const Instruction& in, const State& state) {
  if (in.predicate == Predicate::none) return ~0U;
  const uint32_t bits = in.predicate == Predicate::normal ? flag_bits(state, in.flag) : grouped_predicate(in, state);
  return (in.invert_predicate ? ~bits : bits) >> in.first_channel;
}

inline uint32_t enabled_channels(const Instruction& in, const State& state) {
  const uint32_t running = in.no_mask ? ~0U : state.active >> in.first_channel;
  // The predicate of `sel` chooses a source, and disables nothing.
  return running & (in.opcode == Opcode::sel ? ~0U : predicate_of(in, state)) & channel_bits(in);
}

/// Where a direct operand starts in the State, if the State holds `size_bytes` from there as plain bytes.
std::optional<unsigned> state_offset(const Operand& operand, unsigned size_bytes);

/// The same for a channel's element. Addresses in the general registers wrap round. Throws if there is no such place.
unsigned element_offset(const Operand& operand, bool is_destination, unsigned channel, const State& state);

/// Packed vectors differ from channel to channel.
uint64_t immediate_element(const Operand& operand, unsigned channel);

/// The bits of a channel's element, in a register other than an accumulator, or of an immediate.
uint64_t read_bits(const Site& site, const Operand& operand, unsigned channel, const State& state);

/// The entry of State::accumulator that goes with a channel of this operand.
unsigned accumulator_index(const Operand& operand, bool is_destination, unsigned channel);

}  // namespace tachylite::intel
