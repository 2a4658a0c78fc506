// A program as the simulator holds it, and what the simulator's parts call of each other.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "hw/intel/message.h"
#include "hw/intel/simulator.h"

namespace tachylite::intel {

/// Whatever stops a thread is thrown as an Error, which `run` catches.
class StrayAddress : public Error {
 public:
  StrayAddress(const std::string& what, uint64_t address) : Error(what), address(address) {}
  uint64_t address;
};

/// One instruction of the program.
struct Site {
  /// Bytes that are no instruction are held as `illegal`.
  Instruction instruction;
  std::optional<Message> message;
  uint32_t source_count = 0;
  uint32_t address = 0;
  uint32_t next = 0;
  /// Where a branch goes if no channel stays, and where the channels that it takes away wait.
  uint32_t jump = 0;
  uint32_t resume = 0;
  /// Channels may wait here.
  bool is_meeting_place = false;
  /// It is a branch, or ends the run.
  bool directs = false;
};

struct Context {
  const Environment& environment;
  /// Null unless the run is observed.
  std::vector<sim::Transfer>* transfers = nullptr;
};

struct Op;
using Handler = void (*)(const Op* op, State& state, Context& context);

/// One step of an instruction. Its operands are offsets into the State.
struct Op {
  Handler run = nullptr;
  union {
    /// The last source, where `c` is kInOp.
    uint64_t constant = 0;
    const Site* site;
  };
  uint16_t dst = 0;
  /// A step with fewer sources uses the last ones.
  uint16_t a = 0, b = 0, c = 0;
  /// The enabled channels are `channels` of the dword at `enables`, from `first_channel` on.
  uint16_t enables = 0;
  uint16_t channels = 0;
  uint8_t first_channel = 0;
  /// For a part of a wider element: its lowest bit. For a flag: that of the first channel.
  uint8_t shift = 0;
  /// Flag bits to turn over.
  uint16_t invert = 0;
};

inline constexpr uint16_t kInOp = 0xffff;

/// Instructions that run one after the other. Only the last may direct the thread, or change its floating-point mode.
struct Block {
  uint32_t first_op = 0;
  uint32_t instructions = 0;
  uint32_t channels = 0;
  uint32_t next = 0;
  bool is_meeting_place = false;
  /// Its Ops are then right only in the usual floating-point mode.
  bool has_floats = false;
  /// The last instruction if it directs the thread. It has no Op.
  const Site* exit = nullptr;
};

struct Program::Decoded {
  static constexpr uint32_t kNone = ~0U;
  struct Entry {
    uint32_t site = kNone;
    uint32_t block = kNone;
  };

  std::vector<Site> sites;
  std::vector<Block> blocks;
  std::vector<Op> ops;
  /// For each 8 bytes of code, what starts there.
  std::vector<Entry> entries;

  Entry at(uint32_t pc) const {
    return pc % kCompactedBytes == 0 && pc / kCompactedBytes < entries.size() ? entries[pc / kCompactedBytes] : Entry{};
  }
};

template <typename T>
T load(const void* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
void store(void* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
}

inline uint8_t* bytes_of(State& state) { return reinterpret_cast<uint8_t*>(&state); }
inline const uint8_t* bytes_of(const State& state) { return reinterpret_cast<const uint8_t*>(&state); }

/// Ends a handler by going on to the next Op's.
#define TL_NEXT_OP return op[1].run(op + 1, state, context)

/// The general code, for any instruction that computes: arithmetic.cpp.
void compute(const Site& site, State& state);

/// Any message that does not end the run: data_port.cpp. Bit n of `enabled` is the instruction's channel n.
void send_message(const Site& site, uint32_t enabled, State& state, Context& context);

/// The message, if the simulator knows it and the instruction has room for it.
std::optional<Message> served_message(const Instruction& instruction, const Descriptor& descriptor);

/// Appends an Op for a load or a store that has a quick handler: quick_messages.cpp.
bool plan_message(const Site& site, std::vector<Op>& ops);

/// Appends the Ops of an instruction that computes, if quick ones can do it: quick_plan.cpp.
bool plan_quickly(const Site& site, std::vector<Op>& ops);

}  // namespace tachylite::intel
