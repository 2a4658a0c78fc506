// Seeded instructions and operands.
#pragma once

#include <cstdint>

#include "hw/libresoc/simulator.h"
#include "tests/fuzz/random.h"

namespace tachylite::libresoc {

using fuzz::Random;

/// Any observer keeps the simulator from its quick handlers.
class UseGeneralCode final : public Observer {
  void retire(const Step&, const State&) override {}
};

/// About half of each are edge cases. A single is in double format.
uint64_t sample_integer(Random& random);
uint64_t sample_single(Random& random);
uint64_t sample_double(Random& random);

/// Any valid unprefixed instruction with this opcode.
Instruction sample_instruction(Opcode opcode, Random& random);

/// Whether Power ISA 3.1 has it, and so the outside tools do.
bool is_standard(Opcode opcode);

/// Whether its float sources must be singles.
bool takes_singles(Opcode opcode);

}  // namespace tachylite::libresoc
