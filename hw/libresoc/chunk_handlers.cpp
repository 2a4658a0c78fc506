// Vector arithmetic on whole registers.
#include "hw/libresoc/chunks.h"

namespace tachylite::libresoc {
namespace {

template <typename M>
struct Chunks {
  static Handler of(unsigned vectors) {
    if constexpr (M::kKind <= Kind::double_float && M::kKind != Kind::chain && M::kPipe != Pipe::function &&
                  M::kPipe != Pipe::divide) {
      return chunks_for<M, uint64_t>(vectors);
    } else {
      return nullptr;
    }
  }
};

}  // namespace

Handler chunk_handler(const Detail& detail) {
  return choose<Chunks>(detail.instruction->opcode, vector_sources(detail));
}

}  // namespace tachylite::libresoc
