// A shader's inputs or outputs, as rows of four components. An element's place follows from its location or built-in
// alone, so that stages which are compiled apart still match.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/backends/dxil/operations.h"
#include "compiler/ir/ir.h"

namespace tachylite::dxil {

struct Semantic {
  std::string_view name;
  /// The metadata and the signature parts number them differently.
  uint8_t kind;
  uint8_t system_value;
};

enum class InterpolationMode : uint8_t {
  undefined,
  constant,
  linear,
  centroid,
  noperspective,
  noperspective_centroid,
  sample,
  noperspective_sample,
};

struct Element {
  /// None for a location.
  ir::Builtin builtin = ir::Builtin::none;
  Semantic semantic{};
  uint32_t semantic_index = 0;
  ComponentType type = ComponentType::none;
  InterpolationMode mode = InterpolationMode::undefined;
  /// Of an interpolated input: where `loadInput` evaluates it.
  std::optional<ir::Sampling> sampling{};
  /// None for what is passed outside the registers.
  std::optional<uint32_t> row{};
  uint32_t first_column = 0;
  uint32_t columns = 0;
  /// The columns that are read or written, from the first.
  uint32_t used_mask = 0;

  /// A line for the listing.
  std::string description() const;
};

class Signature {
 public:
  enum class Direction : uint8_t { input, output };

  struct Place {
    uint32_t element;
    uint32_t column;
  };

  /// Throws an Error for a built-in that it cannot hold, or if the rows run out.
  Signature(const ir::Shader& shader, Direction direction);

  /// What a `load_input`, `load_interpolated` or `store_output` reaches.
  Place find(const ir::Instruction& access) const;

  const std::vector<Element>& elements() const { return elements_; }
  bool has(ir::Builtin builtin) const;
  uint32_t row_count() const;

 private:
  /// The element as far as the attributes tell, and the column in it.
  std::pair<Element, uint32_t> locate(const ir::Attributes& attributes) const;
  std::vector<Element>::const_iterator find_like(const Element& element) const;
  void add(const ir::Instruction& access);
  void set_interpolation(Element& element, const ir::Instruction& access) const;
  void assign_rows();

  const ir::ShaderInfo& info_;
  Direction direction_;
  std::vector<Element> elements_;
};

}  // namespace tachylite::dxil
