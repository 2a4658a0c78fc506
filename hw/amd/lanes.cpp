// What moves values between lanes, or between registers that M0 chooses.
#include <algorithm>
#include <bit>

#include "hw/amd/decoded.h"
#include "hw/amd/sources.h"

namespace tachylite::amd {
namespace {

using Lanes = std::array<uint32_t, 64>;

bool has(uint64_t lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

void write_lanes(uint32_t* to, const uint32_t* from, uint64_t lanes) {
  for (; lanes != 0; lanes &= lanes - 1) to[std::countr_zero(lanes)] = from[std::countr_zero(lanes)];
}

/// Among 32 lanes.
unsigned swizzle_source(unsigned lane, uint32_t pattern) {
  const unsigned mask = pattern & 31;
  if (pattern >= 0xe000) {
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 5; ++bit) reversed |= (lane >> bit & 1) << (4 - bit);
    return reversed >> std::popcount(mask) | (lane & mask);
  }
  if (pattern >= 0xc000) {
    const unsigned count = pattern >> 5 & 31;
    return ((has(pattern, 10) ? lane - count : lane + count) & ~mask & 31) | (lane & mask);
  }
  if (pattern >= 0x8000) return (lane & ~3u) | (pattern >> 2 * (lane & 3) & 3);
  return ((lane & mask) | (pattern >> 5 & 31)) ^ (pattern >> 10 & 31);
}

/// In a wave of 64, each half is on its own. A lane that is off gives 0.
void permute_through_lds(Context& context, const Op* op) {
  const Instruction& instruction = op->detail->instruction;
  const uint64_t exec = context.exec();
  const uint32_t *addresses = context.at(op->sources[0]), *data = context.at(op->sources[1]);
  Lanes result{};
  for (unsigned lane = 0; lane < context.size; ++lane) {
    if (instruction.opcode == Opcode::ds_swizzle_b32) {
      const unsigned other = (lane & 32) | swizzle_source(lane & 31, instruction.immediate);
      if (has(exec, other)) result[lane] = addresses[other];
      continue;
    }
    const unsigned other = (lane & 32) | ((addresses[lane] + instruction.immediate) / 4 & 31);
    if (instruction.opcode == Opcode::ds_bpermute_b32 && has(exec, other)) result[lane] = data[other];
    if (instruction.opcode == Opcode::ds_permute_b32 && has(exec, lane)) result[other] = data[lane];
  }
  write_lanes(context.v + op->destination, result.data(), exec);
  context.issue(op, exec);
}

void permute_rows(const Context& context, const Op* op) {
  const Instruction& instruction = op->detail->instruction;
  const uint64_t choices = *context.at(op->sources[1]) | uint64_t{*context.at(op->sources[2])} << 32;
  const bool fetches_inactive = has(instruction.op_sel, 0), reads_zero = has(instruction.op_sel, 1);
  const unsigned other_row = instruction.opcode == Opcode::v_permlanex16_b32 ? 16 : 0;
  const uint64_t exec = context.exec();
  uint64_t lanes = exec;
  Lanes result{};
  for (unsigned lane = 0; lane < context.size; ++lane) {
    const unsigned other = ((lane & ~15u) ^ other_row) | (choices >> 4 * (lane & 15) & 15);
    if (fetches_inactive || has(exec, other)) {
      result[lane] = context.at(op->sources[0])[other];
    } else if (!reads_zero) {
      lanes &= ~(uint64_t{1} << lane);
    }
  }
  write_lanes(context.v + op->destination, result.data(), lanes);
}

void move_relative(const Context& context, const Op* op) {
  const Instruction& instruction = op->detail->instruction;
  const auto lanes_of = [&](Operand first, bool is_relative) {
    const uint64_t index = uint64_t{first.index()} + (is_relative ? context.s[kM0.code] : 0);
    return index < kVgprCount ? context.v + index * context.size : nullptr;
  };
  Lanes values;
  if (instruction.sources[0].is_vgpr()) {
    // Past the last register, v0 is read and nothing is written.
    const uint32_t* from = lanes_of(instruction.sources[0], instruction.opcode != Opcode::v_movreld_b32);
    std::copy_n(from != nullptr ? from : context.v, context.size, values.begin());
  } else {
    values.fill(*context.at(op->sources[0]));
  }
  if (uint32_t* to = lanes_of(instruction.destination, instruction.opcode != Opcode::v_movrels_b32)) {
    write_lanes(to, values.data(), context.exec());
  }
}

}  // namespace

uint64_t permute(const Context& context, const Detail& detail, const uint32_t* from, uint32_t* to) {
  const Instruction& instruction = detail.instruction;
  const uint32_t* sources = context.code.constants.data() + detail.dpp_row;
  const uint64_t exec = context.exec(), readable = instruction.dpp.fetches_inactive ? ~uint64_t{0} : exec;
  uint64_t found = 0;
  for (unsigned lane = 0; lane < context.size; ++lane) {
    const uint32_t source = sources[lane] & (context.size - 1);
    const uint32_t is_there = (sources[lane] != Detail::kNoLane) & readable >> source;
    to[lane] = from[source] & -is_there;
    found |= uint64_t{is_there} << lane;
  }
  const bool reads_zero = instruction.dpp.bound_control || instruction.encoding == Encoding::dpp8;
  return exec & detail.dpp_lanes & (reads_zero ? ~uint64_t{0} : found);
}

const Op* run_across_lanes(Context& context, const Op* op) {
  const uint32_t* first = context.at(op->sources[0]);
  const unsigned last_lane = context.size - 1;
  switch (op->detail->instruction.opcode) {
    // With no lane on, this reads lane 0.
    case Opcode::v_readfirstlane_b32:
      context.s[op->destination] = first[std::countr_zero(context.exec()) & last_lane];
      break;
    case Opcode::v_readlane_b32: context.s[op->destination] = first[*context.at(op->sources[1]) & last_lane]; break;
    case Opcode::v_writelane_b32:
      context.v[op->destination + (*context.at(op->sources[1]) & last_lane)] = *first;
      break;
    case Opcode::v_permlane16_b32:
    case Opcode::v_permlanex16_b32: permute_rows(context, op); break;
    case Opcode::v_movreld_b32:
    case Opcode::v_movrels_b32:
    case Opcode::v_movrelsd_b32: move_relative(context, op); break;
    case Opcode::v_swap_b32:
      for (uint64_t left = context.exec(); left != 0; left &= left - 1) {
        const unsigned lane = std::countr_zero(left);
        std::swap(context.v[op->destination + lane], context.v[op->sources[0].offset + lane]);
      }
      break;
    default: permute_through_lds(context, op);
  }
  return op + 1;
}

}  // namespace tachylite::amd
