#include "runtime/raster/binner.h"

#include <algorithm>
#include <cmath>

#include "runtime/raster/lines.h"

namespace tachylite::runtime::raster {
namespace {

constexpr uint32_t kNeedsClipping = abi::kClipNear | abi::kClipFar | abi::kClipGuardBand;
constexpr uint32_t kViewVolume = abi::kClipGuardBand - 1;

/// Whether the vertices, whose codes are and-ed together, are all outside one plane.
bool is_rejected(uint32_t common_codes) { return (common_codes & ~abi::kClipGuardBand) != 0; }

Position position_of(const abi::ScreenVertex& vertex) { return {vertex.x_subpixels, vertex.y_subpixels}; }

template <size_t kCorners>
bool misses_tile(const Outline<kCorners>& outline, bool clockwise, int32_t tile_x, int32_t tile_y) {
  constexpr int32_t kTileSubpixels = kTileSize * kSubpixels;
  for (size_t i = 0; i < kCorners; ++i) {
    const Edge edge(outline[i], outline[(i + 1) % kCorners], clockwise);
    const Position innermost{(tile_x + (edge.per_x > 0)) * kTileSubpixels,
                             (tile_y + (edge.per_y > 0)) * kTileSubpixels};
    if (edge.at(innermost) < 0) return true;
  }
  return false;
}

/// The triangle of a fan around corner 0 that ends with corner `last`.
Outline<3> fan_triangle(const ClippedPrimitive& polygon, uint32_t last) {
  return {polygon.corners[0].position, polygon.corners[last - 1].position, polygon.corners[last].position};
}

uint32_t blocks_in(const Bounds& pixels) { return (pixels.width() / 4 + 2) * (pixels.height() / 2 + 1); }

}  // namespace

Binner::Binner(const Piece& piece, const abi::VertexColumns& columns, const std::byte* records, const TileGrid& grid,
               Bins& bins, FrameMemory& memory)
    : piece_(piece),
      setup_(*piece.command->setup),
      columns_(columns),
      records_(records),
      grid_(grid),
      bins_(bins),
      memory_(memory),
      corners_(drawn_corners(setup_)),
      layer_index_(piece.view) {}

void Binner::add(std::span<const AssembledPrimitive> primitives) {
  const bool routed = setup_.writes_layer || setup_.writes_viewport_index;
  const bool filled = corners_ == 3 && setup_.polygon_mode == VK_POLYGON_MODE_FILL;
  if (filled && !routed) {
    add_filled_triangles(primitives);
    return;
  }
  for (const AssembledPrimitive& primitive : primitives) {
    const auto [a, b, c] = primitive.vertices;
    if (routed && !route(provoking_vertex(primitive))) continue;
    if (filled) {
      add_filled_triangles({&primitive, 1});
    } else if (corners_ == 3) {
      add_any_triangle(primitive);
    } else if (!is_rejected(columns_.clip_code[a] & columns_.clip_code[b] & setup_.clip_planes)) {
      corners_ == 2 ? add_line(primitive, a, b, {}) : add_point(primitive, a, {});
    }
  }
}

uint32_t Binner::count_unrejected(std::span<const AssembledPrimitive> primitives) const {
  return std::ranges::count_if(primitives, [&](const AssembledPrimitive& primitive) {
    const auto [a, b, c] = primitive.vertices;
    return !is_rejected(columns_.clip_code[a] & columns_.clip_code[b] & columns_.clip_code[c] & setup_.clip_planes);
  });
}

uint32_t Binner::provoking_vertex(const AssembledPrimitive& primitive) const {
  return primitive.vertices[corners_ == 2 && setup_.provoking_vertex_last ? 1 : 0];
}

bool Binner::route(uint32_t provoking_vertex) {
  const uint32_t layer = setup_.writes_layer && grid_.view_mask == 0 ? columns_.layer[provoking_vertex] : piece_.view;
  const uint32_t viewport =
      setup_.writes_viewport_index ? std::min(columns_.viewport_index[provoking_vertex], setup_.viewport_count - 1) : 0;
  if (!grid_.has_layer(layer)) return false;
  if (layer != layer_index_ || viewport != viewport_index_) run_ = nullptr;
  layer_index_ = layer;
  viewport_index_ = viewport;
  return true;
}

void Binner::start_run() {
  run_ = memory_.copy(Run{piece_.command, piece_.sequence, records_, piece_.start.primitive_id, viewport_index_});
  layer_ = bins_.layer(layer_index_);
}

template <size_t kCorners>
void Binner::add_to_tiles(const Outline<kCorners>& outline, const Bounds& pixels, BinEntry entry) {
  if (run_ == nullptr) start_run();
  expected_invocations_ += uint64_t{blocks_in(pixels)} * (abi::kBlockPixels / 2);
  const Bounds tiles = pixels.tiles();
  const bool worth_testing = tiles.width() > 1 && tiles.height() > 1;
  const bool clockwise = worth_testing && doubled_area(outline) > 0;
  for (int32_t y = tiles.y0; y < tiles.y1; ++y) {
    for (int32_t x = tiles.x0; x < tiles.x1; ++x) {
      if (worth_testing && misses_tile(outline, clockwise, x, y)) continue;
      bins_.add(layer_[grid_.index_of(x, y)], run_, entry);
    }
  }
}

void Binner::add_filled_triangles(std::span<const AssembledPrimitive> triangles) {
  const Bounds limits = setup_.limits[viewport_index_].viewport;
  const int32_t inset = sample_inset(setup_.samples);
  const uint32_t planes = setup_.clip_planes;
  const bool keep_clockwise = !setup_.is_culled(1);
  const bool keep_anticlockwise = !setup_.is_culled(-1);
  const uint32_t* codes = columns_.clip_code.data();

  for (const AssembledPrimitive& triangle : triangles) {
    const auto [a, b, c] = triangle.vertices;
    const uint32_t any_codes = (codes[a] | codes[b] | codes[c]) & planes;
    if (any_codes != 0) {
      if (is_rejected(codes[a] & codes[b] & codes[c] & planes)) continue;
      if ((any_codes & kNeedsClipping) != 0) {
        add_any_triangle(triangle);
        continue;
      }
    }
    const Outline<3> outline = {position_of(screen(a)), position_of(screen(b)), position_of(screen(c))};
    const int64_t area = doubled_area(outline);
    if (!((area > 0 && keep_clockwise) || (area < 0 && keep_anticlockwise))) continue;
    const Bounds pixels = pixel_bounds(outline, inset) & limits;
    if (pixels.empty()) continue;

    const bool in_one_tile = ((pixels.x0 ^ (pixels.x1 - 1)) | (pixels.y0 ^ (pixels.y1 - 1))) < kTileSize;
    if (in_one_tile && run_ != nullptr) {
      expected_invocations_ += uint64_t{blocks_in(pixels)} * (abi::kBlockPixels / 2);
      const Bounds tiles = pixels.tiles();
      bins_.add(layer_[grid_.index_of(tiles.x0, tiles.y0)], run_, BinEntry(triangle));
    } else {
      add_to_tiles(outline, pixels, BinEntry(triangle));
    }
  }
}

void Binner::add_any_triangle(const AssembledPrimitive& triangle) {
  const auto [a, b, c] = triangle.vertices;
  const std::array<ShadedVertex, 3> vertices = {shaded(a), shaded(b), shaded(c)};
  if (is_rejected(vertices[0].clip_code & vertices[1].clip_code & vertices[2].clip_code)) return;
  const ClippedPrimitive polygon = clip_triangle(vertices, clip_volume());
  if (polygon.count == 0) return;
  const auto& corners = polygon.corners;

  // Snapping can turn a thin piece over, so the largest one speaks for the polygon.
  uint32_t largest = 2;
  int64_t area = 0;
  float depth = 0;
  for (uint32_t i = 2; i < polygon.count; ++i) {
    const int64_t piece_area = doubled_area(fan_triangle(polygon, i));
    depth = std::max(depth, greatest_depth(corners[0], corners[i - 1], corners[i]));
    if (std::abs(piece_area) > std::abs(area)) {
      largest = i;
      area = piece_area;
    }
  }
  if (setup_.is_culled(area)) return;
  Shape shape{.kind = Shape::triangle};
  if (area != 0) shape.primitive.planes = fit_planes(corners[0], corners[largest - 1], corners[largest], area);
  const Face face{setup_.is_back_facing(area),
                  setup_.depth_bias.enabled ? shape.primitive.planes.depth_offset(setup_.depth_bias, depth) : 0};

  if (setup_.polygon_mode == VK_POLYGON_MODE_LINE) {
    for (uint32_t i = 0; i < 3; ++i) add_line(triangle, triangle.vertices[i], triangle.vertices[(i + 1) % 3], face);
  } else if (setup_.polygon_mode == VK_POLYGON_MODE_POINT) {
    for (const uint32_t vertex : triangle.vertices) add_point(triangle, vertex, face);
  } else {
    for (uint32_t i = 2; i < polygon.count; ++i) {
      const Outline<3> outline = fan_triangle(polygon, i);
      const int64_t piece_area = doubled_area(outline);
      if (piece_area == 0 || (piece_area > 0) != (area > 0)) continue;
      shape.primitive.planes = fit_planes(corners[0], corners[i - 1], corners[i], piece_area);
      shape.outline = {outline[0], outline[1], outline[2], outline[0]};
      add_shape(shape, triangle, {a, b, c}, face);
    }
  }
}

void Binner::add_line(const AssembledPrimitive& owner, uint32_t from, uint32_t to, const Face& face) {
  const bool goes_on = corners_ == 3 ? from != owner.vertices[0] : setup_.line_strips && from == line_end_;
  if (!goes_on) stipple_counter_ = 0;
  line_end_ = to;

  std::array<Corner, 2> ends = {corner_of(screen(from), 0), corner_of(screen(to), 1)};
  if (((columns_.clip_code[from] | columns_.clip_code[to]) & setup_.clip_planes) != 0) {
    const ClippedPrimitive line = clip_line(shaded(from), shaded(to), clip_volume());
    if (line.count == 0) return;
    ends = {line.corners[0], line.corners[1]};
  }
  if (std::optional<Shape> shape = make_line(ends[0], ends[1], setup_, stipple_counter_)) {
    add_shape(*shape, owner, {from, to, from}, face);
  }
}

void Binner::add_point(const AssembledPrimitive& owner, uint32_t vertex, const Face& face) {
  if ((columns_.clip_code[vertex] & setup_.clip_planes & (kViewVolume | abi::kClipGuardBand)) != 0) return;
  const float asked = setup_.writes_point_size ? columns_.point_size[vertex] : 1;
  const float size = asked > 0 ? std::min(asked, abi::kMaxPointSize) : 0;
  const auto half = static_cast<int32_t>(std::lrint(size * (kSubpixels / 2.0f)));
  if (half == 0) return;

  Corner centre = corner_of(screen(vertex), 0);
  const auto [x, y] = centre.position;
  Shape shape{.outline = {{{x - half, y - half}, {x + half, y - half}, {x + half, y + half}, {x - half, y + half}}},
              .kind = Shape::point};

  const float inverse_w = centre.values[abi::kPlaneInverseW];
  centre.values[abi::kPlaneWeight1] = centre.values[abi::kPlaneWeight2] = inverse_w / 2;
  shape.primitive.planes = {centre, Float4{0, 0, inverse_w / size, 0}, Float4{0, 0, 0, inverse_w / size}};
  add_shape(shape, owner, {vertex, vertex, vertex}, face);
}

void Binner::add_shape(Shape& shape, const AssembledPrimitive& owner, const std::array<uint32_t, 3>& vertices,
                       const Face& face) {
  const ViewportLimits& limits = setup_.limits[viewport_index_];
  const Bounds pixels = pixel_bounds(shape.outline, sample_inset(setup_.samples)) & limits.bounds_for(shape);
  if (pixels.empty()) return;

  Primitive& primitive = shape.primitive;
  primitive.planes.add_to_depth(face.depth_offset);
  primitive.id = piece_.start.primitive_id + owner.ordinal;
  primitive.back_facing = face.back_facing;
  for (size_t i = 0; i < vertices.size(); ++i) primitive.vertices[i] = &screen(vertices[i]);
  primitive.provoking_vertex = &screen(provoking_vertex(owner));

  const BinEntry entry(BinEntry::shape, memory_.copy(shape));
  const Outline<4>& outline = shape.outline;
  if (shape.kind == Shape::triangle) {
    add_to_tiles(Outline<3>{outline[0], outline[1], outline[2]}, pixels, entry);
  } else {
    add_to_tiles(outline, pixels, entry);
  }
}

ShadedVertex Binner::shaded(uint32_t vertex) const {
  const auto& position = columns_.position;
  return {{position[0][vertex], position[1][vertex], position[2][vertex], position[3][vertex]},
          columns_.clip_code[vertex] & setup_.clip_planes,
          &screen(vertex)};
}

void bin_clear(const Piece& piece, const TileGrid& grid, Bins& bins, FrameMemory& memory) {
  const Clear& clear = *piece.command->clear;
  const Run* run = memory.copy(Run{piece.command, piece.sequence});
  const Bounds tiles = clear.area.tiles();
  for (uint32_t layer = clear.first_layer; layer < clear.first_layer + clear.layer_count; ++layer) {
    if (!grid.has_layer(layer)) continue;
    Bins::Bin* layer_bins = bins.layer(layer);
    for (int32_t y = tiles.y0; y < tiles.y1; ++y) {
      for (int32_t x = tiles.x0; x < tiles.x1; ++x) bins.start_run(layer_bins[grid.index_of(x, y)], run);
    }
  }
}

}  // namespace tachylite::runtime::raster
