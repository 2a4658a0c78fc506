// What the kernels between the vertex shader and the rasteriser read and write. The parameters of each are one
// StageBatch. They pass vertices on as records, which hold just the words that a later stage needs.
//
//   Kernel       An invocation is                                      Its words
//   control      an output vertex of a patch                           0: the first invocation's number in the batch
//   evaluation   one of the DomainPoints                               0: whether the domain is a triangle
//   geometry     an instance of the shader for an input primitive      0: likewise
//   task, mesh   one of a workgroup                                    0 to 2: the workgroup's id; 3: the payload
//   projection   a record that the rasteriser needs as a vertex
#pragma once

#include <array>
#include <cstdint>

#include "hw/abi/raster_vertex.h"

namespace tachylite::abi {

/// A run of this many points lies in one patch, unless the shader has side effects: it then reads a patch's vertices
/// once for all of them.
inline constexpr uint32_t kPointsPerGroup = 8;

/// What the tessellator makes for an evaluation kernel.
struct alignas(64) DomainPoints {
  VertexColumns::Column<float> u;
  VertexColumns::Column<float> v;
  /// For each group of points, which patch of the batch it lies in.
  VertexColumns::Column<uint32_t> patch;
};

struct StageBatch {
  /// Its `records` are the output records. A geometry invocation has room there for its most vertices on each of the
  /// streams that it uses.
  ///
  /// A projection kernel reads the input record that the `vertex_index` column names, and the patch input record that
  /// the `instance_index` column does, and writes what a vertex kernel would.
  VertexBatch vertex;

  /// The addresses of records.
  uint64_t inputs = 0;
  uint64_t patch_inputs = 0;
  uint64_t patch_outputs = 0;
  /// The address of a u32 for each vertex of each input primitive: which record it is. An evaluation kernel's records
  /// are in order, and it has the address of the DomainPoints here.
  uint64_t corners = 0;
  /// The address of a u32 for each input primitive.
  uint64_t primitive_ids = 0;
  /// Where u32 counts are left: the vertices on each stream of each geometry invocation; a mesh's vertices and
  /// primitives; the workgroups that a task launches in x, y and z.
  uint64_t counts = 0;
  /// Of each input primitive.
  uint32_t input_vertices = 1;
  std::array<uint32_t, 3> workgroup_count{};
};

}  // namespace tachylite::abi
