#include "runtime/raster/scanner.h"

#include <emmintrin.h>

#include <algorithm>
#include <bit>

#include "runtime/raster/triangle_group.h"

namespace tachylite::runtime::raster {
namespace {

/// An edge function at a quad's pixels, or at four blocks of a row. It wraps around only outside the tile.
using Lanes = uint32_t __attribute__((vector_size(16)));

/// The signs of all the lanes, which saturating packs keep.
uint32_t signs(Lanes a, Lanes b, Lanes c, Lanes d) {
  const __m128i low = _mm_packs_epi32(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b));
  const __m128i high = _mm_packs_epi32(reinterpret_cast<__m128i>(c), reinterpret_cast<__m128i>(d));
  return _mm_movemask_epi8(_mm_packs_epi16(low, high));
}

constexpr uint64_t kEverySample = 0x0101010101010101;

/// The coverage bit of each of these samples in a block's first pixel.
uint64_t spread_samples(uint32_t sample_mask) {
  uint64_t samples = 0;
  for (uint32_t sample = 0; sample < abi::kMaxSamples; ++sample) {
    samples |= uint64_t{sample_mask >> sample & 1} << (sample * abi::kBlockPixels);
  }
  return samples;
}

/// The loops behind Scanner::scan, compiled for each sample count.
template <uint32_t kSamples>
class ScanLoop {
 public:
  ScanLoop(ScanBatch& batch, ScanWindow& window, const Run& run, const Bounds& tile)
      : batch_(batch), window_(window), run_(run), setup_(*run.command->setup), tile_(tile) {}

  const BinEntry* scan(const BinEntry* entry, InstructionSet instructions) {
    const ViewportLimits& limits = setup_.limits[run_.viewport_index];
    set_window(limits.viewport);
    while (!batch_.full()) {
      if (entry->is(BinEntry::link)) entry = entry->pointer<BinEntry>();
      if (entry->is_triangle() && instructions == InstructionSet::avx2) {
        entry = add_triangles(entry);
      } else if (entry->is_triangle()) {
        add_triangle(entry++->triangle());
      } else if (entry->is(BinEntry::shape)) {
        // A draw with points has nothing else, so the window need not be set back.
        const Shape& shape = *entry++->pointer<Shape>();
        set_window(limits.bounds_for(shape));
        add_shape(shape);
      } else {
        break;
      }
    }
    return entry;
  }

 private:
  /// Edge functions in units of one pixel's step, from the first pixel of the first block to scan.
  template <size_t kEdges>
  struct Edges {
    std::array<uint32_t, kEdges> per_x;
    std::array<uint32_t, kEdges> per_y;
    std::array<std::array<uint32_t, kSamples>, kEdges> start;
  };

  void set_window(const Bounds& allowed) {
    const uint32_t sample_mask = setup_.whole_pixels ? uint32_t{setup_.sample_mask != 0} : setup_.sample_mask;
    window_.set((allowed & tile_).moved(-tile_.x0, -tile_.y0), sample_mask);
  }

  /// Adds at least the first, and returns the entry after the last.
  const BinEntry* add_triangles(const BinEntry* entry) {
    TriangleGroup<kSamples> group(run_, entry, tile_, window_.bounds, batch_);
    const uint32_t first_primitive = batch_.primitive_count;
    uint32_t done = group.scan_small(0, window_, batch_);
    while (done < group.size() && batch_.item_count < ScanBatch::kItemLimit) {
      batch_.primitive_count = first_primitive + done;
      add_triangle(entry[done].triangle());
      done = group.scan_small(done + 1, window_, batch_);
    }
    batch_.primitive_count = first_primitive + done;
    return entry + done;
  }

  void write(const Primitive& primitive) {
    abi::Primitives& columns = batch_.primitives;
    const uint32_t row = batch_.primitive_count;
    const Planes& planes = primitive.planes;
#pragma GCC unroll 4
    for (size_t plane = 0; plane < abi::kPlaneCount; ++plane) {
      columns.at_origin[plane][row] = planes.origin.values[plane];
      columns.per_x[plane][row] = planes.per_x[plane];
      columns.per_y[plane][row] = planes.per_y[plane];
    }
    columns.origin_x[row] = to_pixels(planes.origin.position.x);
    columns.origin_y[row] = to_pixels(planes.origin.position.y);
    columns.id[row] = primitive.id;
    columns.back_facing[row] = primitive.back_facing;
    for (size_t i = 0; i < 3; ++i) columns.vertices[i][row] = address_of(primitive.vertices[i]);
    columns.provoking_vertex[row] = address_of(primitive.provoking_vertex);
  }

  void add_triangle(AssembledPrimitive triangle) {
    std::array<const abi::ScreenVertex*, 3> vertices;
    Outline<3> outline;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; ++i) {
      vertices[i] =
          reinterpret_cast<const abi::ScreenVertex*>(run_.records + size_t{triangle.vertices[i]} * setup_.record_bytes);
      outline[i] = {vertices[i]->x_subpixels, vertices[i]->y_subpixels};
    }
    const int64_t area = doubled_area(outline);

    const Corner a = corner_of(*vertices[0], 0);
    const Corner b = corner_of(*vertices[1], 1);
    const Corner c = corner_of(*vertices[2], 2);
    Planes planes = fit_planes(a, b, c, area);
    if (setup_.depth_bias.enabled) {
      planes.add_to_depth(planes.depth_offset(setup_.depth_bias, greatest_depth(a, b, c)));
    }
    write({planes, vertices, vertices[0], run_.first_primitive_id + triangle.ordinal, setup_.is_back_facing(area)});
    cover(outline, area > 0);
  }

  void add_shape(const Shape& shape) {
    write(shape.primitive);
    if (shape.kind == Shape::line) {
      abi::Primitives& columns = batch_.primitives;
      columns.along_per_x[batch_.primitive_count] = shape.measure.along_per_x;
      columns.along_per_y[batch_.primitive_count] = shape.measure.along_per_y;
      columns.length[batch_.primitive_count] = shape.measure.length;
      columns.stipple_start[batch_.primitive_count] = shape.measure.stipple_start;
    }
    const Outline<4>& outline = shape.outline;
    const bool clockwise = doubled_area(outline) > 0;
    if (shape.kind == Shape::triangle) {
      cover(Outline<3>{outline[0], outline[1], outline[2]}, clockwise);
    } else {
      cover(outline, clockwise);
    }
  }

  /// Adds the items of the primitive that was just written, and keeps that only if there are any.
  template <size_t kEdges>
  [[gnu::flatten]] void cover(const Outline<kEdges>& outline, bool clockwise) {
    const Bounds pixels = pixel_bounds(outline, sample_inset(kSamples)).moved(-tile_.x0, -tile_.y0) & window_.bounds;
    if (pixels.empty()) return;
    const Bounds blocks{pixels.x0 >> 2, pixels.y0 >> 1, (pixels.x1 + 3) >> 2, (pixels.y1 + 1) >> 1};
    const Edges<kEdges> edges = make_edges(outline, clockwise, blocks);

    abi::FragmentItem* const first = batch_.items.data() + batch_.item_count;
    constexpr int32_t kNarrowColumns = 5;
    const abi::FragmentItem* const end =
        blocks.width() <= kNarrowColumns ? scan_box(edges, blocks, first) : scan_spans(edges, blocks, first);
    batch_.item_count += end - first;
    batch_.primitive_count += end != first;
  }

  template <size_t kEdges>
  Edges<kEdges> make_edges(const Outline<kEdges>& outline, bool clockwise, const Bounds& blocks) const {
    const Position corner{(tile_.x0 + blocks.x0 * 4) * kSubpixels, (tile_.y0 + blocks.y0 * 2) * kSubpixels};
    Edges<kEdges> edges;
#pragma GCC unroll 4
    for (size_t i = 0; i < kEdges; ++i) {
      const Edge edge(outline[i], outline[(i + 1) % kEdges], clockwise);
      edges.per_x[i] = edge.per_x;
      edges.per_y[i] = edge.per_y;
      // Steps are under 2^23, so the function changes by less than 2^30 over the tile: one that starts farther from
      // zero keeps its sign. And since pixels are whole steps apart, dropping the subpixel bits changes no sign.
      constexpr int64_t kFar = int64_t{1} << (30 + abi::kSubpixelBits);
      const int64_t at_corner = std::clamp(edge.at(corner), -kFar, kFar);
#pragma GCC unroll 8
      for (uint32_t sample = 0; sample < kSamples; ++sample) {
        const abi::SampleLocation location = abi::sample_location(kSamples, sample);
        const int64_t to_sample =
            (int64_t{edge.per_x} * location.x + int64_t{edge.per_y} * location.y) * (kSubpixels / 16);
        edges.start[i][sample] = static_cast<uint32_t>((at_corner + to_sample) >> abi::kSubpixelBits);
      }
    }
    return edges;
  }

  /// The edge functions at the first block's pixels.
  template <size_t kEdges>
  struct BlockTest {
    /// Of each sample, in the left quad.
    std::array<std::array<Lanes, kSamples>, kEdges> values;
    std::array<Lanes, kEdges> to_right_quad;

    explicit BlockTest(const Edges<kEdges>& edges) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kEdges; ++i) {
        const Lanes in_quad = (Lanes{0, ~0u, 0, ~0u} & edges.per_x[i]) + (Lanes{0, 0, ~0u, ~0u} & edges.per_y[i]);
        for (uint32_t sample = 0; sample < kSamples; ++sample) values[i][sample] = in_quad + edges.start[i][sample];
        to_right_quad[i] = Lanes{} + edges.per_x[i] * 2;
      }
    }

    /// Of the block this many columns and rows on. Bits past the last sample are set.
    uint64_t coverage(const Edges<kEdges>& edges, uint32_t columns, uint32_t rows) const {
      std::array<Lanes, kEdges> moves;
#pragma GCC unroll 4
      for (size_t i = 0; i < kEdges; ++i)
        moves[i] = Lanes{} + (edges.per_x[i] * columns * 4 + edges.per_y[i] * rows * 2);
      uint64_t outside = 0;
#pragma GCC unroll 8
      for (uint32_t sample = 0; sample < kSamples; ++sample) {
        Lanes left{};
        Lanes right{};
#pragma GCC unroll 4
        for (size_t i = 0; i < kEdges; ++i) {
          const Lanes value = values[i][sample] + moves[i];
          left |= value;
          right |= value + to_right_quad[i];
        }
        outside |= uint64_t{signs(left, right, Lanes{}, Lanes{})} << (sample * abi::kBlockPixels);
      }
      return ~outside;
    }
  };

  /// Writes the item whether or not it covers anything, since that cannot be predicted.
  abi::FragmentItem* append(abi::FragmentItem* item, uint32_t column, uint32_t row, uint64_t coverage,
                            uint32_t primitive) const {
    coverage &= window_.columns[column] & window_.rows[row];
    *item = {row * abi::kTileColumns + column, primitive, coverage};
    return item + (coverage != 0);
  }

  /// Tests every block, in one loop so that a small triangle costs one mispredicted branch.
  template <size_t kEdges>
  abi::FragmentItem* scan_box(const Edges<kEdges>& edges, const Bounds& blocks, abi::FragmentItem* item) const {
    const BlockTest<kEdges> test(edges);
    const uint32_t primitive = batch_.primitive_count;
    const uint32_t width = blocks.width();
    uint32_t column = 0;
    uint32_t row = 0;
    for (uint32_t left = width * blocks.height(); left != 0; --left) {
      item = append(item, blocks.x0 + column, blocks.y0 + row, test.coverage(edges, column, row), primitive);
      const uint32_t wraps = ++column == width;
      column &= wraps - 1;
      row += wraps;
    }
    return item;
  }

  /// Sorts each row's blocks into outside, inside and crossed by an edge, and tests the pixels of only the last.
  template <size_t kEdges>
  abi::FragmentItem* scan_spans(const Edges<kEdges>& edges, const Bounds& blocks, abi::FragmentItem* item) const {
    static_assert(abi::kTileColumns == 16);
    const BlockTest<kEdges> test(edges);
    const uint32_t primitive = batch_.primitive_count;
    const auto in_box = static_cast<uint32_t>(low_bits(blocks.width()));

    // The greatest value of each function in each of a row's first four blocks, and how far below that the least is.
    std::array<Lanes, kEdges> greatest;
    std::array<uint32_t, kEdges> spread;
#pragma GCC unroll 4
    for (size_t i = 0; i < kEdges; ++i) {
      const auto across = static_cast<int32_t>(edges.per_x[i]) * 3;
      const auto down = static_cast<int32_t>(edges.per_y[i]);
      auto low = static_cast<int32_t>(edges.start[i][0]);
      int32_t high = low;
      for (const uint32_t start : edges.start[i]) {
        low = std::min(low, static_cast<int32_t>(start));
        high = std::max(high, static_cast<int32_t>(start));
      }
      constexpr Lanes kBlockX = {0, 4, 8, 12};
      greatest[i] = kBlockX * edges.per_x[i] + static_cast<uint32_t>(high + std::max(across, 0) + std::max(down, 0));
      spread[i] = high - low + std::abs(across) + std::abs(down);
    }

    for (int32_t row = 0; row < blocks.height(); ++row) {
      std::array<Lanes, 4> missed{};
      std::array<Lanes, 4> crossed{};
#pragma GCC unroll 4
      for (size_t i = 0; i < kEdges; ++i) {
        Lanes value = greatest[i];
#pragma GCC unroll 4
        for (size_t quarter = 0; quarter < 4; ++quarter) {
          missed[quarter] |= value;
          crossed[quarter] |= value - spread[i];
          value += edges.per_x[i] * 16;
        }
        greatest[i] += edges.per_y[i] * 2;
      }
      const uint32_t touched = ~signs(missed[0], missed[1], missed[2], missed[3]) & in_box;
      const uint32_t inside = ~signs(crossed[0], crossed[1], crossed[2], crossed[3]) & in_box;
      if (touched == 0) continue;

      // The shape is convex, so both sets are spans.
      const uint32_t end = std::bit_width(touched);
      const uint32_t inside_begin = inside != 0 ? std::countr_zero(inside) : end;
      const uint32_t inside_end = std::bit_width(inside);
      const uint32_t y = blocks.y0 + row;
      uint32_t column = std::countr_zero(touched);
      for (; column < inside_begin; ++column)
        item = append(item, blocks.x0 + column, y, test.coverage(edges, column, row), primitive);
      for (; column < inside_end; ++column) item = append(item, blocks.x0 + column, y, ~uint64_t{0}, primitive);
      for (; column < end; ++column)
        item = append(item, blocks.x0 + column, y, test.coverage(edges, column, row), primitive);
    }
    return item;
  }

  ScanBatch& batch_;
  ScanWindow& window_;
  const Run& run_;
  const DrawSetup& setup_;
  const Bounds tile_;
};

}  // namespace

const BinEntry* Scanner::scan(const Run& run, const BinEntry* entry, const Bounds& tile) {
  const DrawSetup& setup = *run.command->setup;
  if (setup.whole_pixels) {
    const uint32_t first = batch_.item_count;
    entry = ScanLoop<1>(batch_, window_, run, tile).scan(entry, instructions_);
    const uint64_t samples = spread_samples(setup.sample_mask);
    for (abi::FragmentItem& item : items().subspan(first)) item.coverage *= samples;
    return entry;
  }
  switch (setup.samples) {
    case 1: return ScanLoop<1>(batch_, window_, run, tile).scan(entry, instructions_);
    case 2: return ScanLoop<2>(batch_, window_, run, tile).scan(entry, instructions_);
    case 4: return ScanLoop<4>(batch_, window_, run, tile).scan(entry, instructions_);
    default: return ScanLoop<8>(batch_, window_, run, tile).scan(entry, instructions_);
  }
}

void ScanWindow::set(const Bounds& new_bounds, uint32_t new_sample_mask) {
  if (new_bounds == bounds && new_sample_mask == sample_mask) return;
  bounds = new_bounds;
  sample_mask = new_sample_mask;

  const uint64_t samples = spread_samples(sample_mask);
  // The pixels of a block that lie in its first n columns, and in its first n rows.
  static constexpr std::array<uint8_t, 5> kFirstColumns = {0x00, 0x05, 0x0f, 0x5f, 0xff};
  static constexpr std::array<uint8_t, 3> kFirstRows = {0x00, 0x33, 0xff};
  for (int32_t i = 0; i < static_cast<int32_t>(columns.size()); ++i) {
    const auto before = [&](int32_t x) { return kFirstColumns[std::clamp(x - i * 4, 0, 4)]; };
    columns[i] = (before(bounds.x1) & ~before(bounds.x0)) * samples;
  }
  for (int32_t i = 0; i < static_cast<int32_t>(rows.size()); ++i) {
    const auto before = [&](int32_t y) { return kFirstRows[std::clamp(y - i * 2, 0, 2)]; };
    rows[i] = (before(bounds.y1) & ~before(bounds.y0)) * kEverySample;
  }
}

}  // namespace tachylite::runtime::raster
