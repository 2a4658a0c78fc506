// The ranges of registers that a shader declares. docs/dxil.md states how bindings map to them.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "compiler/backends/dxil/operations.h"
#include "compiler/ir/ir.h"

namespace tachylite::dxil {

/// Their registers are t, u, b and s.
enum class ResourceClass : uint8_t { srv, uav, cbv, sampler };

enum class ResourceKind : uint8_t {
  texture_1d = 1,
  texture_2d,
  texture_2d_ms,
  texture_3d,
  texture_cube,
  texture_1d_array,
  texture_2d_array,
  texture_2d_ms_array,
  texture_cube_array,
  typed_buffer,
  raw_buffer,
  constant_buffer = 13,
  sampler,
};

/// What makes a range one of its own.
struct RangeKey {
  ir::Resource resource = ir::Resource::sampled_image;
  ResourceKind kind = ResourceKind::sampler;
  uint32_t set = 0;
  /// Its first register.
  uint32_t binding = 0;
  /// 0 if it has no end.
  uint32_t count = 1;
  ComponentType component = ComponentType::none;
  uint32_t channels = 0;
  /// Of a sampler.
  bool compares = false;

  bool operator==(const RangeKey&) const = default;
};

struct Range : RangeKey {
  /// Among the ranges of its class.
  uint32_t id = 0;
  uint32_t space = 0;
  /// Of a constant buffer.
  uint32_t size_bytes = 0;
  bool is_coherent = false;

  ResourceClass resource_class() const;
  uint32_t last_register() const;
  /// As HLSL has it, without the element's type: `RWTexture2D`.
  std::string type_name() const;
  /// A line for the listing.
  std::string description() const;
};

class Resources {
 public:
  /// The range that an instruction reaches through a `resource_handle`, which is declared if it is new.
  Range& find(const ir::Instruction& handle, const ir::Instruction& user);
  /// Once all are known.
  void assign_spaces();

  const std::deque<Range>& ranges() const { return ranges_; }

 private:
  std::deque<Range> ranges_;
};

}  // namespace tachylite::dxil
