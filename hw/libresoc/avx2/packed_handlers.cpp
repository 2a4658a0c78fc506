// Vector arithmetic on 32-bit elements, two to a register.
#include "hw/libresoc/avx2/chunks.h"

namespace tachylite::libresoc {
namespace {

using enum Opcode;

/// Those that work on a whole element, as a program with packed elements wants.
constexpr std::array kPacked = {addi,   addis,  add,  subf, neg,  mulli, mulld, maddld, minmax, ori,    oris,
                                xori,   xoris,  and_, or_,  xor_, nor,   andc,  sld,    srd,    srad,   sradi,
                                rldicl, rldicr, fadd, fsub, fmul, fdiv,  fsqrt, fmadd,  fmsub,  fnmadd, fnmsub};

template <typename M>
struct Packed {
  static Handler of(unsigned vectors) {
    if constexpr (std::ranges::count(kPacked, M::kOpcode) != 0) {
      return chunks_for<M, uint32_t>(vectors);
    } else {
      return nullptr;
    }
  }
};

}  // namespace

Handler packed_chunk_handler(const Detail& detail) {
  return choose<Packed>(detail.instruction->opcode, vector_sources(detail));
}

}  // namespace tachylite::libresoc
