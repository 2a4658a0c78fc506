// Quick handlers for loads and stores. If any enabled channel is outside the memory that the first is in, they leave
// the whole message to data_port.cpp.
#include <cstddef>

#include "hw/intel/data_port.h"
#include "hw/intel/operands.h"
#include "hw/intel/quick_lanes.h"

namespace tachylite::intel {
namespace {

/// The Op has its addresses in `a`, its data or response in `dst`, its elements in `b`, and their bytes in `c`.
template <typename Address, typename T, unsigned kLanes, bool kWrites>
struct Access {
  using Slot = Unsigned<std::max(sizeof(T), sizeof(uint32_t))>;
  static constexpr uint32_t kAllLanes = (1U << kLanes) - 1;

  TL_QUICK_INLINE static void move(std::byte* element, uint8_t* slot) {
    kWrites ? store(element, load<T>(slot)) : store<Slot>(slot, load<T>(element));
  }

  TL_QUICK_INLINE static bool attempt(const Op* op, State& state, const Environment& environment, uint32_t enabled) {
    const Message& message = *op->site->message;
    const auto kept = static_cast<Address>(significant_address_bits(message));
    const Lanes<Address> addresses(state, op->a);
    const Address first = addresses[std::countr_zero(enabled)] & kept;
    const sim::Region window = window_of(message, first, environment);
    if (window.size_bytes < op->c) return false;
    const auto last = static_cast<Address>(std::min<uint64_t>(window.size_bytes - op->c, ~Address{0}));

    // They are a copy, since the response may replace the addresses.
    Address offsets[kLanes];
    Address outside = 0;
    Address uneven = 0;
    static constexpr auto kBits = lane_bits<Address, kLanes>();
    TL_EACH_LANE(lane, kLanes) {
      const Address address = addresses[lane] & kept;
      offsets[lane] = address - static_cast<Address>(window.address);
      outside |= offsets[lane] > last ? kBits[lane] : 0;
      uneven |= address - first - static_cast<Address>(lane * sizeof(T));
    }
    if ((outside & enabled) != 0) return false;

    uint8_t* slots = bytes_of(state) + op->dst;
    const uint32_t elements = op->b;
    if (sizeof(T) == sizeof(Slot) && elements == 1 && enabled == kAllLanes && uneven == 0) {
      std::byte* const start = window.bytes + offsets[0];
      kWrites ? Chunks<Slot, kLanes>(slots).copy_to(start) : Chunks<Slot, kLanes>(start).copy_to(slots);
      return true;
    }
    for (uint32_t element = 0; element < elements; ++element, slots += kLanes * sizeof(Slot)) {
      std::byte* const start = window.bytes + element * sizeof(T);
      if (enabled == kAllLanes) {
#pragma GCC unroll 16
        for (size_t lane = 0; lane < kLanes; ++lane) move(start + offsets[lane], slots + lane * sizeof(Slot));
        continue;
      }
      for (uint32_t left = enabled; left != 0; left &= left - 1) {
        const size_t lane = std::countr_zero(left);
        move(start + offsets[lane], slots + lane * sizeof(Slot));
      }
    }
    return true;
  }

  TL_QUICK static void run(const Op* op, State& state, Context& context) {
    const uint32_t enabled = enabled_channels(op->site->instruction, state);
    if (enabled != 0 && !attempt(op, state, context.environment, enabled)) {
      state.pc = op->site->address;
      send_message(*op->site, enabled, state, context);
    }
    TL_NEXT_OP;
  }
};

template <typename Address, typename T>
Handler by_shape(const Message& message) {
  if (message.channels == 8)
    return message.write ? Access<Address, T, 8, true>::run : Access<Address, T, 8, false>::run;
  return message.write ? Access<Address, T, 16, true>::run : Access<Address, T, 16, false>::run;
}

template <typename Address>
Handler by_element(const Message& message) {
  if (message.element_bytes == 1) return by_shape<Address, uint8_t>(message);
  return message.element_bytes == 2 ? by_shape<Address, uint16_t>(message) : by_shape<Address, uint32_t>(message);
}

}  // namespace

bool plan_message(const Site& site, std::vector<Op>& ops) {
  const Instruction& in = site.instruction;
  if (!site.message || !has_quick_handlers()) return false;
  const Message& message = *site.message;
  const bool is_run = message.kind == MessageKind::untyped && std::has_single_bit(message.components + 1U);
  const bool is_split = in.descriptor.second_payload_length() != 0;
  if (!(is_run || message.kind == MessageKind::bytes || (message.kind == MessageKind::scattered && message.a64)) ||
      message.header || (is_split && in.descriptor.payload_length() != message.address_length()) ||
      (!message.write && in.dst.file != File::general)) {
    return false;
  }
  Op& op = ops.emplace_back();
  op.run = message.element_bytes == 8 ? by_shape<uint64_t, uint64_t>(message)
           : message.a64              ? by_element<uint64_t>(message)
                                      : by_element<uint32_t>(message);
  op.site = &site;
  op.a = in.src[0].number * kRegisterBytes;
  const unsigned data = is_split ? in.src[1].number : in.src[0].number + message.address_length();
  op.dst = (message.write ? data : in.dst.number) * kRegisterBytes;
  op.b = message.element_count();
  op.c = message.element_count() * message.element_bytes;
  return true;
}

}  // namespace tachylite::intel
