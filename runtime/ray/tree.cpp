#include "runtime/ray/tree.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace tachylite::runtime::ray {
namespace {

using abi::kBvhWidth;

/// A group of up to this many is one thread's work, and fits its cache.
constexpr uint32_t kSubtreePrimitives = 4 * kChunkPrimitives;
/// From this depth on groups are halved, which ends any of them within kMaxBvhDepth.
constexpr uint32_t kHalvingDepth = abi::kMaxBvhDepth - 11;

/// A node without its boxes.
struct Branch {
  std::array<uint32_t, kBvhWidth> children;
  std::array<std::array<uint8_t, 3>, 8> orders;
  uint32_t parent;
};

/// The order in which each octant's rays meet a node's children, which follows from the splits that made them.
class Orders {
 public:
  /// `lower` keeps the half that is lower on the axis, and the next new child is the other.
  void split(uint32_t lower, uint32_t axis) {
    const Ranks old = ranks_[lower];
    for (uint32_t child = 0; child < count_; ++child) ranks_[child] -= ranks_[child] > old;
    const Ranks negative = Ranks{0, 1, 2, 3, 4, 5, 6, 7} >> static_cast<int16_t>(axis) & 1;
    ranks_[lower] = old + (negative ^ 1);
    ranks_[count_++] = old + negative;
  }

  void write(Branch& branch) const {
    for (uint32_t octant = 0; octant < 8; ++octant) {
      uint32_t bits = 0;
      for (uint32_t child = 1; child < kBvhWidth; ++child) bits |= child << 3 * ranks_[child][octant];
      std::memcpy(branch.orders[octant].data(), &bits, 3);
    }
  }

 private:
  /// A child's place in each octant's order, from the farthest.
  using Ranks = int16_t __attribute__((vector_size(16)));
  static constexpr Ranks kZeros{};

  std::array<Ranks, kBvhWidth> ranks_ = {kZeros,     kZeros + 1, kZeros + 2, kZeros + 3,
                                         kZeros + 4, kZeros + 5, kZeros + 6, kZeros + 7};
  uint32_t count_ = 1;
};

/// A group that is left for another thread.
struct Subtree {
  Group group;
  uint32_t depth;
  uint32_t parent;
  std::vector<Branch> branches;
  uint32_t first_node;
};

class Grower {
 public:
  /// With `parallel_for` it grows only the top of the tree, and leaves the rest in `subtrees`.
  Grower(const Tree& tree, Splitter& splitter, const ParallelFor* parallel_for)
      : tree_(tree), splitter_(splitter), parallel_for_(parallel_for), leaf_size_(leaf_size(tree.header.kind)) {}

  uint32_t grow(const Group& group, uint32_t depth, uint32_t parent) {
    std::array<Group, kBvhWidth> groups;
    groups[0] = group;
    Orders orders;
    const uint32_t count = group.count == 0 ? 0 : divide(groups, depth >= kHalvingDepth, orders);

    const auto node = static_cast<uint32_t>(branches.size());
    branches.emplace_back();
    Branch branch = {.parent = parent};
    branch.children.fill(abi::kBvhNone);
    orders.write(branch);
    for (uint32_t child = 0; child < count; ++child) {
      const Group& part = groups[child];
      if (part.count <= leaf_size_) {
        branch.children[child] = make_leaf(part);
      } else if (parallel_for_ != nullptr && part.count <= kSubtreePrimitives) {
        subtrees.push_back({part, depth + 1, abi::bvh_slot(node, child), {}, 0});
      } else {
        branch.children[child] = grow(part, depth + 1, abi::bvh_slot(node, child));
      }
    }
    branches[node] = branch;
    return node;
  }

  std::vector<Branch> branches;
  std::vector<Subtree> subtrees;

 private:
  /// Splits the first group until there are eight, or all are leaves.
  uint32_t divide(std::array<Group, kBvhWidth>& groups, bool only_halve, Orders& orders) const {
    uint32_t count = 1;
    for (; count < kBvhWidth; ++count) {
      uint32_t heaviest = 0;
      float most = -1;
      for (uint32_t child = 0; child < count; ++child) {
        // Among groups of no weight, the largest goes first.
        const float weight =
            (only_halve ? 0 : groups[child].weight) + static_cast<float>(groups[child].count) * FLT_MIN;
        const float claim = groups[child].count > leaf_size_ ? weight : -1;
        heaviest = claim > most ? child : heaviest;
        most = std::max(most, claim);
      }
      if (most < 0) break;
      const Group& group = groups[heaviest];
      Split split;
      const ParallelFor* const threads = group.count > 2 * kChunkPrimitives ? parallel_for_ : nullptr;
      if (only_halve || !splitter_.split(group, threads, split)) split = halve(group);
      orders.split(heaviest, split.axis);
      groups[heaviest] = split.halves[0];
      groups[count] = split.halves[1];
    }
    return count;
  }

  Split halve(const Group& group) const {
    Split split = {{group, group}, 0};
    uint32_t count = align_up(group.count / 2, leaf_size_);
    if (tree_.header.place_shift != 0) count = between_pairs(count, group.count);
    split.halves[0].count = count;
    split.halves[1].first += count;
    split.halves[1].count -= count;
    for (Group& half : split.halves) half.weight /= 2;
    return split;
  }

  uint32_t make_leaf(const Group& group) const {
    if (tree_.header.kind == abi::BvhKind::instances) {
      std::array<uint32_t, 2> ids;
      splitter_.write_ids(group, ids.data());
      return abi::bvh_leaf(ids[0] ^ abi::kLeafIdTag, 1);
    }
    splitter_.write_ids(group, tree_.primitives + size_t{group.first} * (bvh_primitive_bytes(tree_.header.kind) / 4));
    return abi::bvh_leaf(group.first >> tree_.header.place_shift, group.count);
  }

  const Tree& tree_;
  Splitter& splitter_;
  const ParallelFor* parallel_for_;
  uint32_t leaf_size_;
};

/// Writes branches, which number each other from 0, as the nodes from `first` on.
void place(std::span<const Branch> branches, uint32_t first, uint32_t parent, abi::BvhNode* nodes) {
  abi::BvhNode* node = nodes + first;
  for (const Branch& branch : branches) {
    for (uint32_t child = 0; child < kBvhWidth; ++child) {
      node->children[child] = branch.children[child] + (branch.children[child] < abi::kBvhLeafBit ? first : 0);
    }
    node->orders = branch.orders;
    node->parent = branch.parent + abi::bvh_slot(first, 0);
    node->end = abi::kBvhNone;
    ++node;
  }
  nodes[first].parent = parent;
}

}  // namespace

// A node that is not full has only leaves, and more primitives than a leaf holds. Every other node has eight children.
// With B of the first kind and L more leaves, there are (8 B + L - 1) / 7 nodes. Pairs make that about
// 4 for 35 primitives.
uint64_t max_node_count(abi::BvhKind kind, uint64_t primitive_count) {
  return 1 + (kind == abi::BvhKind::instances ? 4 * primitive_count : primitive_count) / 7;
}

uint32_t grow_tree(const Tree& tree, Splitter& splitter, const Group& all, const ParallelFor& parallel_for) {
  Grower top(tree, splitter, all.count > kChunkPrimitives ? &parallel_for : nullptr);
  top.grow(all, 0, abi::kBvhNone);
  std::vector<Subtree>& subtrees = top.subtrees;
  const auto subtree_count = static_cast<uint32_t>(subtrees.size());

  // The largest go first, so that the threads finish together.
  std::vector<uint32_t> turns(subtree_count);
  std::iota(turns.begin(), turns.end(), 0);
  std::ranges::sort(turns, std::greater(), [&](uint32_t index) { return subtrees[index].group.count; });
  parallel_for(subtree_count, [&](uint32_t turn) {
    Subtree& subtree = subtrees[turns[turn]];
    Grower grower(tree, splitter, nullptr);
    grower.branches.reserve(subtree.group.count / 16);
    grower.grow(subtree.group, subtree.depth, 0);
    subtree.branches = std::move(grower.branches);
  });

  auto node_count = static_cast<uint32_t>(top.branches.size());
  for (Subtree& subtree : subtrees) {
    top.branches[subtree.parent / abi::kBvhNodeWords].children[subtree.parent % kBvhWidth] = node_count;
    subtree.first_node = node_count;
    node_count += subtree.branches.size();
  }
  place(top.branches, 0, abi::kBvhNone, tree.nodes);
  parallel_for(subtree_count, [&](uint32_t index) {
    place(subtrees[index].branches, subtrees[index].first_node, subtrees[index].parent, tree.nodes);
  });
  return node_count;
}

}  // namespace tachylite::runtime::ray
