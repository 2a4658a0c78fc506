#include "runtime/raster/lines.h"

#include <cmath>

namespace tachylite::runtime::raster {
namespace {

int32_t snap(double subpixels) { return static_cast<int32_t>(std::lrint(subpixels)); }

/// Values change along (dx, dy), which is in subpixels, and not across it.
Planes planes_along(const Corner& from, const Corner& to, double dx, double dy) {
  const double squared_length = dx * dx + dy * dy;
  const Float4 change = to.values - from.values;
  return {from, change * static_cast<float>(dx * kSubpixels / squared_length),
          change * static_cast<float>(dy * kSubpixels / squared_length)};
}

Shape make_rectangle(const Corner& from, const Corner& to, const DrawSetup& setup) {
  Position p = from.position;
  Position q = to.position;
  const double dx = q.x - p.x;
  const double dy = q.y - p.y;
  const double length = std::sqrt(dx * dx + dy * dy);

  // A smooth line takes in every pixel that it covers in part.
  const bool smooth = setup.line_mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT;
  if (smooth) {
    const Position more{snap(dx * (kSubpixels / 2.0) / length), snap(dy * (kSubpixels / 2.0) / length)};
    p = {p.x - more.x, p.y - more.y};
    q = {q.x + more.x, q.y + more.y};
  }
  // Both ends move by one snapped normal, so the outline stays convex however short the line is.
  const double to_half_width = (setup.constants.line_width + (smooth ? 1.0 : 0.0)) * (kSubpixels / 2.0) / length;
  const int32_t nx = snap(-dy * to_half_width);
  const int32_t ny = snap(dx * to_half_width);
  return {.primitive = {planes_along(from, to, dx, dy)},
          .outline = {{{p.x + nx, p.y + ny}, {p.x - nx, p.y - ny}, {q.x - nx, q.y - ny}, {q.x + nx, q.y + ny}}},
          .kind = Shape::line,
          .measure = {static_cast<float>(dx / length), static_cast<float>(dy / length),
                      static_cast<float>(length / kSubpixels)}};
}

/// A position along a line's major axis, and along the other.
struct Turned {
  int32_t major;
  int32_t minor;
};

/// The border between the pixels whose diamonds a line has left on reaching `point`, and those that it has not.
int32_t diamond_exit(Turned point, bool forward) {
  constexpr int32_t kHalf = kSubpixels / 2;
  const int32_t pixel = point.major & -kSubpixels;
  const int32_t from_centre = point.major - pixel - kHalf;
  const int32_t distance = std::abs(from_centre) + std::abs((point.minor & (kSubpixels - 1)) - kHalf);
  // The specification moves the ends a tiny step back along both axes, which decides for a point on a diamond's edge.
  const bool inside = distance < kHalf || (distance == kHalf && from_centre > 0);
  const bool has_left = !inside && (forward ? from_centre > 0 : from_centre <= 0);
  return has_left == forward ? pixel + kSubpixels : pixel;
}

/// Each column between the ends gets the pixels nearest the line: those whose centres are in a parallelogram.
std::optional<Shape> make_bresenham(const Corner& from, const Corner& to, const DrawSetup& setup) {
  const int32_t dx = to.position.x - from.position.x;
  const int32_t dy = to.position.y - from.position.y;
  const bool x_major = std::abs(dx) >= std::abs(dy);
  const auto turn = [&](Position p) { return x_major ? Turned{p.x, p.y} : Turned{p.y, p.x}; };
  const Turned p = turn(from.position);
  const Turned q = turn(to.position);
  const bool forward = q.major > p.major;
  const int32_t half_width = snap(setup.constants.line_width) * (kSubpixels / 2);
  // A wide line is a narrow one along its edge, repeated.
  const int32_t to_edge = half_width - kSubpixels / 2;
  const int32_t start = diamond_exit({p.major, p.minor - to_edge}, forward);
  const int32_t end = diamond_exit({q.major, q.minor - to_edge}, forward);
  if (forward ? end <= start : end >= start) return std::nullopt;

  const double slope = static_cast<double>(q.minor - p.minor) / (q.major - p.major);
  const auto corner = [&](int32_t major, int32_t side) {
    const int32_t minor = p.minor + snap((major - p.major) * slope) + side;
    return x_major ? Position{major, minor} : Position{minor, major};
  };
  const float step = forward ? 1 : -1;
  const bool is_wide = to_edge != 0;
  return Shape{.primitive = {planes_along(from, to, is_wide && !x_major ? 0 : dx, is_wide && x_major ? 0 : dy)},
               .outline = {corner(start, half_width), corner(start, -half_width), corner(end, -half_width),
                           corner(end, half_width)},
               .kind = Shape::line,
               .measure = {x_major ? step : 0, x_major ? 0 : step, to_pixels(std::abs(end - start)),
                           step * to_pixels(p.major - start)}};
}

}  // namespace

std::optional<Shape> make_line(const Corner& from, const Corner& to, const DrawSetup& setup,
                               uint32_t& stipple_counter) {
  if (from.position.x == to.position.x && from.position.y == to.position.y) return std::nullopt;
  std::optional<Shape> shape = setup.line_mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT
                                   ? make_bresenham(from, to, setup)
                                   : make_rectangle(from, to, setup);
  if (shape && setup.line_stipple) {
    const auto period = static_cast<uint32_t>(setup.constants.stipple_factor) * 16;
    shape->measure.stipple_start += static_cast<float>(stipple_counter);
    stipple_counter = (stipple_counter + static_cast<uint32_t>(std::ceil(shape->measure.length))) % period;
  }
  return shape;
}

}  // namespace tachylite::runtime::raster
