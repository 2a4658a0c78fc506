// The two steps that every build shares: the tree's shape from the top down, and then its boxes from the bottom up.
#pragma once

#include "runtime/ray/input.h"
#include "runtime/ray/splitter.h"

namespace tachylite::runtime::ray {

/// A structure in the making.
struct Tree {
  abi::BvhHeader& header;
  uint32_t* primitives;
  abi::BvhNode* nodes;
};

constexpr uint32_t leaf_size(abi::BvhKind kind) { return kind == abi::BvhKind::instances ? 1 : abi::kBvhWidth; }

/// The most nodes that `grow_tree` makes.
uint64_t max_node_count(abi::BvhKind kind, uint64_t primitive_count);

/// Writes the leaves' ids, and all of the nodes but their boxes. Gives the number of nodes.
uint32_t grow_tree(const Tree& tree, Splitter& splitter, const Group& all, const ParallelFor& parallel_for);

/// Writes the leaves' coordinates, and the nodes' boxes.
void fit_tree(const Tree& tree, std::span<const Input> inputs, const AddressSpace& space,
              const ParallelFor& parallel_for);

}  // namespace tachylite::runtime::ray
