#pragma once

#include <optional>

#include "compiler/backends/host/direct/vector_cache.h"

namespace tachylite::host {

/// Writes a kernel's direct code. rbx holds the interpreter's registers, rbp the Call, and r12 counts steps. The 32
/// bytes at rsp are any step's to use.
class Translator : private Xbyak::CodeGenerator {
 public:
  Translator(const Interpreter& interpreter, uint8_t* code, size_t size_bytes);

  void run();

 private:
  // translator.cpp
  void translate_block(BlockId block);
  /// False, here and below, if the step is one for the interpreter, and no result was written.
  bool translate(const Step& step);
  bool translate_across_lanes(const Step& step);
  void call_interpreter();
  void translate_terminator(const Step& step, BlockId next);

  // translate_alu.cpp
  bool translate_alu(const Step& step);
  bool translate_wide_scalar(const Step& step);
  bool integer_arithmetic(const Step& step, const Ymm& r, const Ymm& a, const Ymm& b);
  bool bitwise(ir::Op op, const Ymm& r, const Ymm& a, const Ymm& b);
  bool float_arithmetic(const Step& step, const Ymm& r, const Ymm& a, const Ymm& b);
  bool conversion(const Step& step, const Ymm& r, const Ymm& a);
  void shift(const Step& step, const Ymm& r, const Ymm& a, const Ymm& b);
  void multiply_high(bool is_signed, const Ymm& r, const Ymm& a, const Ymm& b);
  void to_unsigned_saturating(const Ymm& r, const Ymm& a);
  void invert(const Ymm& r, const Ymm& a);
  Ymm all_ones();
  Ymm filled_with(uint32_t bits);

  // translate_memory.cpp
  bool translate_access(const Step& step);
  void access_scalar(const Step& step);
  Ymm lane_offsets(const Address& address);
  std::optional<Ymm> valid_lanes(const Step& step, const Ymm& offsets);
  void access_row(const Step& step, const std::optional<Ymm>& valid);
  void gather(const Step& step, const Ymm& offsets, const std::optional<Ymm>& valid);
  void access_each_lane(const Step& step, const Ymm& offsets, const std::optional<Ymm>& valid);
  void copy(const Xbyak::RegExp& to, const Xbyak::RegExp& from, unsigned bytes);

  const Interpreter& interpreter_;
  const VectorKernel& kernel_;
  VectorCache cache_;
  std::vector<Xbyak::Label> blocks_;
  Xbyak::Label finish_;
};

}  // namespace tachylite::host
