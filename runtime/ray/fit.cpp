// Fits a tree's boxes around its primitives. This is the last step of a build, and the whole of an update.
#include <vector>

#include "base/error.h"
#include "runtime/ray/tree.h"

namespace tachylite::runtime::ray {
namespace {

using abi::kBvhWidth;

/// Threads take the subtrees at the first depth that has this many.
constexpr size_t kSubtreeCount = 128;
/// A tree with fewer nodes is not worth sharing.
constexpr uint32_t kParallelNodes = 128;

/// Writes a box as a column of six rows.
void store_box(const Box& box, float* column, size_t row_length) {
  for (size_t axis = 0; axis < 3; ++axis) {
    column[2 * axis * row_length] = box.lower[axis];
    column[(2 * axis + 1) * row_length] = box.upper[axis];
  }
}

class Fitter {
 public:
  Fitter(const Tree& tree, std::span<const Input> inputs, const AddressSpace& space)
      : tree_(tree), inputs_(inputs), space_(space) {}

  void fit(const ParallelFor& parallel_for) {
    std::vector<uint32_t> level = {0};
    uint32_t depth = 0;
    for (; tree_.header.node_count >= kParallelNodes && !level.empty() && level.size() < kSubtreeCount; ++depth) {
      std::vector<uint32_t> next;
      for (const uint32_t node : level) {
        for (const uint32_t child : tree_.nodes[node].children) {
          if (child < abi::kBvhLeafBit) next.push_back(checked(child, node, depth));
        }
      }
      level = std::move(next);
    }
    std::vector<Box> boxes(level.size());
    parallel_for(level.size(), [&](uint32_t index) { boxes[index] = fit_node(level[index], depth); });
    // From left to right, as the top of the tree will ask for them.
    fitted_ = boxes.data();
    fitted_depth_ = depth;
    fit_node(0, 0);
  }

 private:
  /// An update's tree comes from the application's memory.
  uint32_t checked(uint32_t child, uint32_t parent, uint32_t depth) const {
    if (child <= parent || child >= tree_.header.node_count || depth >= abi::kMaxBvhDepth ||
        tree_.nodes[child].parent / abi::kBvhNodeWords != parent) {
      fail_damaged(address_of(&tree_.header));
    }
    return child;
  }

  Box fit_node(uint32_t index, uint32_t depth) {
    if (depth == fitted_depth_) return *fitted_++;
    abi::BvhNode& node = tree_.nodes[index];
    Box all = Box::empty();
    for (uint32_t slot = 0; slot < kBvhWidth; ++slot) {
      const uint32_t child = node.children[slot];
      Box box = Box::empty();
      if (child < abi::kBvhLeafBit) {
        box = fit_node(checked(child, index, depth), depth + 1);
      } else if (child != abi::kBvhNone) {
        box = fit_leaf(abi::bvh_leaf_place(child) << tree_.header.place_shift, abi::bvh_leaf_count(child));
      }
      store_box(box, reinterpret_cast<float*>(&node.bounds) + slot, kBvhWidth);
      all.add(box);
    }
    return all;
  }

  Box fit_leaf(uint32_t first, size_t count) const {
    if (first + count > tree_.header.primitive_count) fail_damaged(address_of(&tree_.header));
    const abi::BvhKind kind = tree_.header.kind;
    uint32_t* const rows = tree_.primitives + size_t{first} * (bvh_primitive_bytes(kind) / 4);
    if (kind == abi::BvhKind::instances) {
      return bounds_of(*reinterpret_cast<const abi::InstanceRecord*>(rows), space_).padded();
    }

    Box all = Box::empty();
    for (size_t index = 0; index < count; ++index) {
      const uint32_t primitive = rows[abi::kLeafPrimitives * count + index] ^ abi::kLeafIdTag;
      const uint32_t geometry = rows[abi::kLeafGeometries * count + index] & abi::kLeafGeometryMask;
      if (geometry >= inputs_.size() || primitive >= inputs_[geometry].count()) {
        fail("an acceleration structure's update lacks primitive {} of geometry {}", primitive, geometry);
      }
      float* column = reinterpret_cast<float*>(rows) + abi::kLeafCoordinates * count + index;
      if (kind == abi::BvhKind::boxes) {
        const Box box = inputs_[geometry].box(primitive).padded();
        store_box(box, column, count);
        all.add(box);
        continue;
      }
      const Triangle triangle = inputs_[geometry].triangle(primitive);
#pragma GCC unroll 3
      for (const Float4 corner : triangle) {
        column[0] = corner[0];
        column[count] = corner[1];
        column[2 * count] = corner[2];
        column += 3 * count;
      }
      all.add(bounds_of(triangle));
    }
    return kind == abi::BvhKind::boxes ? all : all.padded();
  }

  const Tree& tree_;
  std::span<const Input> inputs_;
  const AddressSpace& space_;
  const Box* fitted_ = nullptr;
  uint32_t fitted_depth_ = ~0U;
};

}  // namespace

void fit_tree(const Tree& tree, std::span<const Input> inputs, const AddressSpace& space,
              const ParallelFor& parallel_for) {
  Fitter(tree, inputs, space).fit(parallel_for);
}

}  // namespace tachylite::runtime::ray
