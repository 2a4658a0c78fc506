#include "compiler/library/stage_values.h"

namespace tachylite::library {

ir::Value* load_parameter(ir::Builder& b, ir::Type type, size_t offset_bytes) {
  return b.load_invariant(type, b.kernel_argument(ir::KernelArgument::parameters), offset_bytes);
}

ir::Value* to_word(ir::Builder& b, ir::Value* scalar, bool is_signed) {
  if (scalar->type().is_float()) return b.bitcast(b.f2f(scalar, ir::kF32), ir::kU32);
  return is_signed ? b.i2i(scalar, ir::kU32) : b.u2u(scalar, ir::kU32);
}

ir::Value* from_word(ir::Builder& b, ir::Value* word, ir::Type type) {
  if (type.is_float()) return b.f2f(b.bitcast(word, ir::kF32), type);
  return b.u2u(b.bitcast(word, ir::kU32), type);
}

ir::Value* gather_input(ir::Builder& b, const ir::Instruction& load,
                        const std::function<ir::Value*(uint32_t component)>& word_of) {
  const uint32_t first = load.attributes.get(ir::Attribute::component);
  ir::Values scalars(load.type().components);
  for (uint32_t i = 0; i < scalars.size(); ++i) scalars[i] = from_word(b, word_of(first + i), load.type().scalar());
  return b.vec(scalars);
}

}  // namespace tachylite::library
