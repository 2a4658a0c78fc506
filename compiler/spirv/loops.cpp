// A kernel declares no loops, so they are found; and one with several entries is given a single header.
#include <algorithm>

#include "compiler/spirv/flow_graph.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using Edges = std::vector<std::vector<uint32_t>>;

/// Marks what can be reached from `start`, among the blocks that `may_enter` allows.
template <typename Filter>
std::vector<bool> search(Reader& r, const Edges& edges, uint32_t start, const Filter& may_enter) {
  std::vector<bool> reached(edges.size());
  reached[start] = true;
  for (std::vector<uint32_t> pending = {start}; !pending.empty();) {
    const uint32_t number = pending.back();
    pending.pop_back();
    r.spend(1);
    for (const uint32_t next : edges[number]) {
      if (reached[next] || !may_enter(next)) continue;
      reached[next] = true;
      pending.push_back(next);
    }
  }
  return reached;
}

}  // namespace

bool FlowGraph::mark_loops(Reader& r) {
  Edges successors;
  Edges predecessors(blocks_.size());
  for (uint32_t number = 0; number < blocks_.size(); ++number) {
    successors.push_back(blocks_[number].successors);
    for (const uint32_t target : successors.back()) predecessors[target].push_back(number);
    blocks_[number].loop.reset();
  }
  r.spend(blocks_.size());

  // A loop's first block comes before those of the loops within it.
  for (uint32_t first = 0; first < blocks_.size(); ++first) {
    if (predecessors[first].empty() || predecessors[first].back() < first) continue;
    const std::vector<bool> leads_back = search(r, predecessors, first, [&](uint32_t each) { return each > first; });
    const std::vector<bool> inside = search(r, successors, first, [&](uint32_t each) { return leads_back[each]; });
    r.spend(blocks_.size() / 16);
    blocks_[first].outer_loop = blocks_[first].loop;
    std::vector<uint32_t> entries;
    for (uint32_t number = first; number < blocks_.size(); ++number) {
      if (!inside[number]) continue;
      blocks_[number].loop = first;
      const auto is_outside = [&](uint32_t source) { return !inside[source]; };
      if (std::ranges::any_of(predecessors[number], is_outside)) entries.push_back(number);
    }
    if (entries.size() > 1) {
      add_dispatcher(entries);
      return false;
    }
  }
  return true;
}

void FlowGraph::add_dispatcher(const std::vector<uint32_t>& entries) {
  const auto dispatcher = static_cast<uint32_t>(blocks_.size());
  for (const uint32_t entry : entries) blocks_[entry].dispatcher = dispatcher;
  for (Block& block : blocks_) {
    for (uint32_t& target : block.successors) {
      if (blocks_[target].dispatcher == dispatcher) target = dispatcher;
    }
  }
  blocks_.push_back({.successors = entries});
}

std::optional<uint32_t> FlowGraph::outermost_loop_left(uint32_t from, uint32_t to) const {
  std::optional<uint32_t> left;
  std::optional<uint32_t> around_from = blocks_[from].loop;
  std::optional<uint32_t> around_to = blocks_[to].loop;
  // An inner loop has a later header.
  while (around_from && around_from != around_to) {
    if (around_to > around_from) {
      around_to = blocks_[*around_to].outer_loop;
    } else {
      left = around_from;
      around_from = blocks_[*around_from].outer_loop;
    }
  }
  return left;
}

// Lanes leave a loop in different rounds, and must meet again before what follows it: that may hold a barrier.
void FlowGraph::move_exits_after_loops(const std::vector<uint32_t>& dominators) {
  std::vector<std::vector<uint32_t>> exits(blocks_.size());
  for (uint32_t number = 1; number < blocks_.size(); ++number) {
    const std::optional<uint32_t> header = outermost_loop_left(dominators[number], number);
    if (!header) continue;
    std::erase(blocks_[dominators[number]].joins, number);
    blocks_[number].is_join = true;
    exits[*header].push_back(number);
  }
  for (uint32_t number = 0; number < blocks_.size(); ++number) {
    if (exits[number].empty()) continue;
    Block& header = blocks_[number];
    header.loop_merge = exits[number].front();
    header.joins.insert(header.joins.end(), exits[number].begin(), exits[number].end());
  }
}

}  // namespace tachylite::spirv
