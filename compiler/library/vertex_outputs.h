// One vertex's outputs, on their way into a record or to the rasteriser.
#pragma once

#include <array>

#include "compiler/ir/builder.h"
#include "compiler/library/output_state.h"

namespace tachylite::library {

/// The invocation's element in the one of the abi::VertexColumns that is at this offset.
ir::Value* load_column(ir::Builder& b, size_t column_offset_bytes);

class VertexOutputs {
 public:
  /// If the instruction stores an output, keeps what it stores and says so.
  bool take(ir::Builder& b, const ir::Instruction& instruction);
  /// Takes every store that the next stage reads, removes them all, and writes the vertex at the shader's end.
  void take_and_write(ir::Shader& shader, const OutputState& state);
  void set(uint32_t word, ir::Value* value) { words_.at(word) = value; }
  /// Takes the words of the record at this address.
  void load_record(ir::Builder& b, const RecordLayout& layout, ir::Value* base, ir::Value* offset);

  /// As the record with this number. Words that were not given are zero.
  void write_record(ir::Builder& b, const RecordLayout& layout, ir::Value* number) const;
  /// As the invocation's own vertex.
  void write(ir::Builder& b, const OutputState& state) const;

  ir::Value* word(ir::Builder& b, uint32_t number) const;

 private:
  std::array<ir::Value*, ir::kRecordWords> words_{};
};

}  // namespace tachylite::library
