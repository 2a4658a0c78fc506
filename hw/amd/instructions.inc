// The instructions of gfx1030. The opcodes, the encoder, the decoder, the disassembler and the simulator all expand
//   TL_ROW(name, Format, number, Kind, result Type, three source Types, meaning for one lane)
// In a meaning, a, b and c are the sources. `flag` is SCC for a scalar instruction, and the lane's carry for a vector
// one. An integer result is cut to its type, or saturated by `clamp`. For memory, `a` is the value that is there.
// clang-format off
#include "hw/amd/scalar_instructions.inc"
#include "hw/amd/vector_instructions.inc"
#include "hw/amd/memory_instructions.inc"
#undef TL_ROW
