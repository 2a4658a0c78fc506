#include "runtime/raster/assembly.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

namespace tachylite::runtime::raster {
namespace {

// A piece also needs the start of a primitive that the piece before left open, a fan's centre, and padding.
static_assert(kMaxPieceIndices + abi::kMaxPatchVertices + abi::kVertexPadding <= abi::kMaxBatchVertices);

/// Stands for the first vertex of a fan.
constexpr uint8_t kCentre = 0xff;
using Offsets = std::array<uint8_t, 3>;

struct Topology {
  uint8_t corners;
  /// A strip's first primitive takes this many indices, and each later one `step` more.
  uint8_t first;
  uint8_t step;
  /// The corners of a strip's even and odd primitives, counted from (primitive * step), in the specification's order
  /// for the first vertex provoking.
  Offsets even;
  Offsets odd;
  /// Which of those corners provokes when it is the last vertex that does.
  uint8_t even_last = 0;
  uint8_t odd_last = 0;

  uint32_t primitives_in(uint32_t indices) const { return indices < first ? 0 : (indices - first) / step + 1; }
};

/// By VkPrimitiveTopology.
constexpr std::array<Topology, 10> kTopologies = {{
    {1, 1, 1, {0, 0, 0}, {0, 0, 0}},                    // points
    {2, 2, 2, {0, 1, 0}, {0, 1, 0}},                    // lines
    {2, 2, 1, {0, 1, 0}, {0, 1, 0}},                    // line strip
    {3, 3, 3, {0, 1, 2}, {0, 1, 2}, 2, 2},              // triangles
    {3, 3, 1, {0, 1, 2}, {0, 2, 1}, 2, 1},              // triangle strip
    {3, 3, 1, {1, 2, kCentre}, {1, 2, kCentre}, 1, 1},  // triangle fan
    {2, 4, 4, {1, 2, 1}, {1, 2, 1}},                    // lines with adjacency
    {2, 4, 1, {1, 2, 1}, {1, 2, 1}},                    // line strip with adjacency
    {3, 6, 6, {0, 2, 4}, {0, 2, 4}, 2, 2},              // triangles with adjacency
    {3, 6, 2, {0, 2, 4}, {0, 4, 2}, 2, 1},              // triangle strip with adjacency
}};

const Topology& topology_of(VkPrimitiveTopology topology) {
  if (static_cast<size_t>(topology) >= kTopologies.size())
    fail("a draw has the unsupported topology {}", static_cast<int>(topology));
  return kTopologies[topology];
}

Topology topology_of(const DrawSetup& setup) {
  if (setup.topology != VK_PRIMITIVE_TOPOLOGY_PATCH_LIST) return topology_of(setup.topology);
  const auto size = static_cast<uint8_t>(setup.patch_vertices);
  return {size, size, size, {}, {}};
}

/// A draw's indices. Those past the buffer's end are zero.
template <typename Index>
class IndexReader {
 public:
  static constexpr Index kRestart = static_cast<Index>(~0u);

  explicit IndexReader(const Command& command) {
    const uint64_t count = command.indices.size_bytes / sizeof(Index);
    const uint64_t first = std::min<uint64_t>(command.draw.first, count);
    bytes_ = pointer_to<const std::byte>(command.indices.address + first * sizeof(Index));
    size_ = static_cast<uint32_t>(std::min<uint64_t>(count - first, command.draw.count));
  }

  void read(uint32_t position, uint32_t count, uint32_t offset, uint32_t* indices) const {
    const uint32_t present = std::min(count, size_ - std::min(position, size_));
    for (uint32_t i = 0; i < present; ++i) indices[i] = at(position + i) + offset;
    std::fill(indices + present, indices + count, offset);
  }

  /// `end` if there is none before it.
  uint32_t find_restart(uint32_t position, uint32_t end) const {
    for (; position < std::min(end, size_); ++position) {
      if (at(position) == kRestart) return position;
    }
    return end;
  }

 private:
  Index at(size_t position) const {
    Index index;
    std::memcpy(&index, bytes_ + position * sizeof(Index), sizeof index);
    return index;
  }

  const std::byte* bytes_;
  uint32_t size_;
};

template <typename Use>
auto with_indices(const Command& command, Use use) {
  if (command.indices.type == VK_INDEX_TYPE_UINT32) return use(IndexReader<uint32_t>(command));
  if (command.indices.type == VK_INDEX_TYPE_UINT8_EXT) return use(IndexReader<uint8_t>(command));
  return use(IndexReader<uint16_t>(command));
}

/// Moves the cursor to `end`, calling `visit(strip_start, first, count)` with the primitives completed in each strip.
template <typename Visit>
void walk_strips(const Command& command, StripCursor& cursor, uint32_t end, Visit visit) {
  const Topology topology = topology_of(*command.setup);
  while (cursor.position < end) {
    uint32_t stop = end;
    if (command.draw.indexed && command.setup->primitive_restart) {
      stop = with_indices(command, [&](const auto& indices) { return indices.find_restart(cursor.position, end); });
    }
    const uint32_t before = topology.primitives_in(cursor.position - cursor.strip_start);
    const uint32_t count = topology.primitives_in(stop - cursor.strip_start) - before;
    if (count != 0) visit(cursor.strip_start, before, count);
    cursor.primitive_id += count;
    cursor.position = stop;
    if (stop < end) cursor.strip_start = ++cursor.position;
  }
}

Offsets rotated(const Offsets& offsets, uint32_t first) {
  return {offsets[first], offsets[(first + 1) % 3], offsets[(first + 2) % 3]};
}

/// Whether a strip that has reached `position` has `count` more indices.
bool strip_goes_on(const Command& command, uint32_t position, uint32_t count) {
  if (count > command.draw.count - position) return false;
  if (!command.draw.indexed || !command.setup->primitive_restart) return true;
  const uint32_t end = position + count;
  return with_indices(command, [&](const auto& indices) { return indices.find_restart(position, end); }) == end;
}

/// The six vertices of a triangle in a strip with adjacency, counted from two before (primitive * 2).
std::array<uint8_t, 6> adjacent_offsets(uint32_t primitive, bool is_last, bool provoking_last) {
  const uint8_t behind = primitive == 0 ? 3 : 0;
  const uint8_t ahead = is_last ? 7 : 8;
  if (primitive % 2 == 0) return {2, behind, 4, ahead, 6, 5};
  if (provoking_last) return {4, behind, 2, 5, 6, ahead};
  return {2, 5, 6, ahead, 4, behind};
}

/// True of a mesh's instances and views, and of the same mesh drawn again.
bool have_same_lists(const Piece& a, const Piece& b) {
  const auto inputs = [](const Piece& piece) {
    const Command& command = *piece.command;
    const DrawSetup& setup = *command.setup;
    const Draw& draw = command.draw;
    return std::tie(piece.start.position, piece.start.strip_start, piece.end, draw.first, draw.vertex_offset,
                    draw.indexed, command.indices.address, command.indices.size_bytes, command.indices.type,
                    command.instances_per_batch, setup.topology, setup.primitive_restart, setup.provoking_vertex_last,
                    setup.line_stipple);
  };
  return inputs(a) == inputs(b);
}

}  // namespace

uint32_t corner_count(VkPrimitiveTopology topology) { return topology_of(topology).corners; }

uint64_t count_vertices(const Piece& piece) {
  const Command& command = *piece.command;
  uint32_t count = piece.end - piece.start.position;
  if (command.draw.indexed && command.setup->primitive_restart) {
    with_indices(command, [&](const auto& indices) {
      for (uint32_t at = piece.start.position; (at = indices.find_restart(at, piece.end)) < piece.end; ++at) --count;
    });
  }
  return uint64_t{count} * piece.instance_count;
}

uint32_t instances_per_piece(const Draw& draw, uint32_t weight) {
  // Past this, an instance fills vectors well enough alone, and whatever depends on its index is computed once.
  constexpr uint32_t kSmallInstanceIndices = 192;
  if (draw.count > kSmallInstanceIndices) return 1;
  return std::clamp(kChunkIndices / (draw.count * weight), 1U, draw.instance_count);
}

PieceSource::PieceSource(std::span<const Command> commands, uint32_t view_mask)
    : commands_(commands), view_mask_(view_mask), views_left_(view_mask) {}

void PieceSource::take(std::vector<Piece>& chunk) {
  constexpr uint32_t kPieceCostInIndices = 48;
  chunk.clear();
  for (uint32_t cost = 0; cost < kChunkIndices && !done();) {
    const Piece& piece = chunk.emplace_back(next());
    cost += (piece.end - piece.start.position) * piece.instance_count * piece.command->weight + kPieceCostInIndices;
  }
}

Piece PieceSource::next() {
  const Command& command = commands_.front();
  Piece piece{.command = &command, .sequence = sequence_++};
  if (command.clear == nullptr) {
    const Draw& draw = command.draw;
    // A stipple pattern starts again with each piece, so those are as long as can be.
    const bool is_long =
        uint64_t{draw.count} * draw.instance_count >= 16 * kMaxPieceIndices || command.setup->line_stipple;
    const uint32_t length = command.weight != 1 ? kChunkIndices / command.weight
                            : is_long           ? kMaxPieceIndices
                                                : kChunkIndices;
    piece.view = views_left_ == 0 ? 0 : std::countr_zero(views_left_);
    piece.first_instance = instance_;
    piece.instance_count = std::min(command.instances_per_batch, draw.instance_count - instance_);
    piece.start = cursor_;
    piece.end = cursor_.position + std::min(draw.count - cursor_.position, length);

    if (piece.end < draw.count) {
      walk_strips(command, cursor_, piece.end, [](uint32_t, uint32_t, uint32_t) {});
      return piece;
    }
    cursor_ = {};
    instance_ += piece.instance_count;
    if (instance_ < draw.instance_count) return piece;
    instance_ = 0;
    views_left_ &= views_left_ - 1;
    if (views_left_ != 0) return piece;
    views_left_ = view_mask_;
  }
  commands_ = commands_.subspan(1);
  return piece;
}

void Assembler::assemble(const Piece& piece, abi::VertexColumns& columns) {
  const Command& command = *piece.command;
  const bool is_plain = command.stages == nullptr;
  if (is_plain && last_.command != nullptr && have_same_lists(last_, piece)) return;
  last_ = is_plain && command.instances_per_batch == 1 ? piece : Piece{};

  list_start_ += abi::kMaxBatchVertices;
  if (list_start_ > 1u << 31) {
    recent_.fill(0);
    list_start_ = abi::kMaxBatchVertices;
  }
  vertex_count_ = primitive_count_ = 0;
  corners_.clear();
  ids_.clear();
  StripCursor cursor = piece.start;
  walk_strips(command, cursor, piece.end, [&](uint32_t strip_start, uint32_t first, uint32_t count) {
    // The binner tells a new strip by its first vertex, which must not be the one that the last strip ended with.
    if (command.setup->line_stipple) list_start_ += abi::kMaxBatchVertices;
    if (is_plain) return add_strip(command, strip_start, first, count, columns.vertex_index.data());
    add_whole_strip(command, strip_start, first, count, columns.vertex_index.data());
    for (uint32_t i = 0; i < count; ++i) ids_.push_back(cursor.primitive_id + i);
  });
  if (command.instances_per_batch > 1) repeat_for_instances(piece, columns);
}

void Assembler::add_strip(const Command& command, uint32_t strip_start, uint32_t first, uint32_t count,
                          uint32_t* list) {
  const Topology& topology = topology_of(command.setup->topology);
  const bool is_fan = topology.even[2] == kCentre;
  const uint32_t step = topology.step;
  const uint32_t position = strip_start + first * step;
  const uint32_t length = (count - 1) * step + topology.first;
  // No fan's primitive uses the index at its own start, so the centre takes the first one's place.
  add_vertices(command, is_fan ? strip_start : position, 1, list, slots_.data());
  add_vertices(command, position + 1, length - 1, list, slots_.data() + 1);

  const bool last = command.setup->provoking_vertex_last;
  const std::array<Offsets, 2> offsets = {rotated(topology.even, last ? topology.even_last : 0),
                                          rotated(topology.odd, last ? topology.odd_last : 0)};
  AssembledPrimitive* primitives = primitives_.data() + primitive_count_;
  const uint32_t first_ordinal = primitive_count_;
  if (command.setup->topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST && !last) {
    for (uint32_t i = 0; i < count; ++i) {
      std::memcpy(&primitives[i], &slots_[i * 3], sizeof(AssembledPrimitive));
      primitives[i].ordinal = static_cast<uint16_t>(first_ordinal + i);
    }
  } else {
    for (uint32_t i = 0; i < count; ++i) {
      const Offsets& corners = offsets[(first + i) & 1];
      const auto slot = [&](uint8_t offset) { return slots_[offset == kCentre ? 0 : i * step + offset]; };
      primitives[i] = {{slot(corners[0]), slot(corners[1]), slot(corners[2])},
                       static_cast<uint16_t>(first_ordinal + i)};
    }
  }
  primitive_count_ += count;
}

void Assembler::add_whole_strip(const Command& command, uint32_t strip_start, uint32_t first, uint32_t count,
                                uint32_t* list) {
  const DrawSetup& setup = *command.setup;
  const Topology topology = topology_of(setup);
  const bool last = setup.provoking_vertex_last;
  const bool takes_all =
      topology.corners == topology.first ? topology.corners != 3 || topology.step == 3 : setup.keeps_adjacency;
  const uint32_t step = topology.step;
  const uint32_t position = strip_start + first * step;
  const uint32_t length = (count - 1) * step + topology.first;
  corner_count_ = takes_all ? topology.first : topology.corners;
  primitive_count_ += count;

  if (takes_all && setup.topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY) {
    // Its triangles also reach the vertices of the one before and the one after.
    const uint32_t before = first != 0 ? 2 : 0;
    const bool goes_on = strip_goes_on(command, position + length, 2);
    add_vertices(command, position - before, before + length + (goes_on ? 1 : 0), list, slots_.data() + 2 - before);
    for (uint32_t i = 0; i < count; ++i) {
      for (const uint8_t offset : adjacent_offsets(first + i, i + 1 == count && !goes_on, last)) {
        corners_.push_back(slots_[i * step + offset]);
      }
    }
    return;
  }

  add_vertices(command, topology.even[2] == kCentre ? strip_start : position, 1, list, slots_.data());
  add_vertices(command, position + 1, length - 1, list, slots_.data() + 1);
  const bool turns = last && topology.corners == 3;
  const std::array<Offsets, 2> offsets = {rotated(topology.even, turns ? (topology.even_last + 1) % 3 : 0),
                                          rotated(topology.odd, turns ? (topology.odd_last + 1) % 3 : 0)};
  corners_.resize(corners_.size() + size_t{count} * corner_count_);
  auto corner = corners_.end() - ptrdiff_t{count} * corner_count_;
  for (uint32_t i = 0; i < count; ++i) {
    for (uint32_t j = 0; j < corner_count_; ++j) {
      const uint32_t offset = takes_all ? j : offsets[(first + i) & 1][j];
      *corner++ = slots_[offset == kCentre ? 0 : i * step + offset];
    }
  }
}

void Assembler::add_vertices(const Command& command, uint32_t position, uint32_t count, uint32_t* list,
                             uint16_t* slots) {
  uint32_t size = vertex_count_;
  if (command.draw.indexed) {
    with_indices(command, [&](const auto& indices) {
      indices.read(position, count, command.draw.vertex_offset, indices_.data());
    });
    const uint64_t list_start = list_start_;
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t index = indices_[i];
      uint64_t& recent = recent_[index % recent_.size()];
      const uint64_t key = uint64_t{index} << 32 | list_start;
      // Whether an index is new follows no pattern, so this has no branch.
      const uint64_t slot = std::min<uint64_t>(recent - key, size);
      list[size] = index;
      size += slot == size;
      recent = key + slot;
      slots[i] = static_cast<uint16_t>(slot);
    }
  } else {
    const uint32_t first = command.draw.first + position;
    for (uint32_t i = 0; i < count; ++i) {
      slots[i] = static_cast<uint16_t>(size);
      list[size++] = first + i;
    }
  }
  vertex_count_ = size;
}

void Assembler::repeat_for_instances(const Piece& piece, abi::VertexColumns& columns) {
  const uint32_t first_instance = piece.command->draw.first_instance + piece.first_instance;
  for (uint32_t instance = 0; instance < piece.instance_count; ++instance) {
    const uint32_t base = instance * vertex_count_;
    for (uint32_t i = 0; i < vertex_count_; ++i) {
      columns.vertex_index[base + i] = columns.vertex_index[i];
      columns.instance_index[base + i] = first_instance + instance;
    }
    if (piece.command->stages != nullptr) {
      if (instance == 0) continue;
      for (uint32_t i = 0; i < primitive_count_ * corner_count_; ++i) corners_.push_back(corners_[i] + base);
      for (uint32_t i = 0; i < primitive_count_; ++i) ids_.push_back(ids_[i]);
      continue;
    }
    for (uint32_t i = 0; i < primitive_count_; ++i) {
      AssembledPrimitive primitive = primitives_[i];
      for (uint16_t& vertex : primitive.vertices) vertex += base;
      primitives_[instance * primitive_count_ + i] = primitive;
    }
  }
  vertex_count_ *= piece.instance_count;
  primitive_count_ *= piece.instance_count;
}

}  // namespace tachylite::runtime::raster
