// What a `send` asks of a shared function, and its descriptor.
//
// A payload has, in whole registers: the header, if there is one; an address for each channel; and then each
// component's data for each channel. `sends` takes the header and the addresses from its first payload, and the data
// from its second. A channel's data takes a dword, or a qword if `element_bytes` is 8. Responses are laid out likewise.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hw/intel/instruction.h"

namespace tachylite::intel {

/// Binding table indices that name no surface.
inline constexpr uint8_t kBindless = 252, kStatelessIncoherent = 253, kSharedMemory = 254, kStateless = 255;

enum class MessageKind : uint8_t {
  /// One to four dwords at each channel's address, which is a multiple of 4.
  untyped,
  /// One, two or four bytes at each channel's address, which is any.
  bytes,
  /// With 64-bit addresses, `count` dwords or qwords at each. Otherwise one dword, and addresses count dwords.
  scattered,
  /// Its data is one component for each operand, and its response the old value. With 64-bit addresses it has 8
  /// channels. Only then can elements be qwords.
  atomic,
  /// `count` 16-byte owords at the address in the header: its first qword, or else its third dword, in owords. No
  /// mask applies.
  block,
  /// A `block` whose address is in bytes, and a multiple of 4. It can only be read.
  unaligned_block,
  /// `count` registers (1, 2, 4 or 8), `offset` registers into the thread's scratch memory. The header is r0. A write
  /// stores the dwords of the enabled channels, so give a spill of anything else `no_mask`.
  scratch,
  /// Its header is any register, and its response is one.
  fence,
  /// Counts the thread in at its workgroup's barrier. A `wait` on n0.0 follows.
  barrier,
  /// Sent from r112 or above.
  end_of_thread,
  /// The sampler's `resinfo`, on kBindless. The payload is each channel's level, and then the 64-bit address of each
  /// one's abi::ImageDescriptor. The response is the width, the height, the depth or the layers, and the levels.
  image_size,
  /// Calls the device's unit `unit` with the enabled channels. Its payload is any one register, which is ignored.
  unit,
};

/// The integer operations have the hardware's numbers. A comparing one takes the expected value first.
enum class Atomic : uint8_t {
  and_ = 1,
  or_,
  xor_,
  exchange,
  increment,
  decrement,
  add,
  subtract,
  reverse_subtract,
  signed_max,
  signed_min,
  unsigned_max,
  unsigned_min,
  compare_exchange,
  predecrement,
  float_max = 17,
  float_min,
  float_compare_exchange,
};

unsigned operand_count(Atomic atomic);

struct Message {
  MessageKind kind = MessageKind::untyped;
  bool write = false;
  /// Addresses have 64 bits, and `surface` is kStateless. Otherwise they are 32-bit offsets into the surface.
  bool a64 = false;
  uint8_t surface = kStateless;
  /// 8 or 16. The instruction's execution size may be smaller.
  uint8_t channels = 8;
  uint8_t element_bytes = 4;
  /// For `untyped`, a bit for each dword that is moved.
  uint8_t components = 1;
  uint8_t count = 1;
  Atomic atomic = Atomic::add;
  bool returns = false;
  uint16_t offset = 0;
  uint8_t unit = 0;
  /// For `image_size`: the third size is a depth, which shrinks with the level, and not a number of layers.
  bool volume = false;
  /// A message that needs no header has one all the same.
  bool header = false;

  /// Each channel has an address of its own.
  bool has_channels() const { return kind <= MessageKind::atomic || kind == MessageKind::image_size; }
  bool has_header() const;
  /// The elements of data that it moves for each channel, not counting an atomic's operands.
  unsigned element_count() const;
  /// The registers that one element for each channel takes.
  unsigned element_length() const { return channels / 8 * (element_bytes == 8 ? 2 : 1); }
  /// In registers. The first includes the header.
  unsigned address_length() const;
  unsigned data_length() const;
  unsigned response_length() const;
  bool operator==(const Message&) const = default;
};

/// With `split`, for a `sends`. Throws an Error if the hardware has no such message.
Descriptor describe(const Message& message, bool split);

/// Nothing for a message that the simulator does not serve.
std::optional<Message> read_message(const Descriptor& descriptor);

/// A `send`, or with `data` a `sends`, of `message.channels` channels. The arguments are registers' numbers.
Instruction send(const Message& message, std::optional<unsigned> response, unsigned addresses,
                 std::optional<unsigned> data = {});

/// The `wait` that follows a barrier message.
Instruction wait_for_barrier();

/// A few words, for a listing.
std::string to_text(const Message& message);

}  // namespace tachylite::intel
