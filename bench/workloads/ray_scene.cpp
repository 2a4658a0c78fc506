#include "bench/workloads/ray_scene.h"

#include <algorithm>
#include <atomic>
#include <thread>

namespace tachylite::bench {
namespace {

using namespace glm;
using support::kTau;
using support::Mesh;

#include "bench/shaders/outdoors.glsl"

/// A binary tree of boxes, halved along their longest side.
class PlainTracer final : public Tracer {
 public:
  explicit PlainTracer(const Mesh& mesh) : mesh_(mesh) {
    for (uint32_t triangle = 0; triangle < mesh.indices.size() / 3; ++triangle) {
      items_.push_back({corner(triangle, 0), triangle});
    }
    add_node(0, uint32_t(items_.size()));
  }

  std::optional<SurfacePoint> closest(vec3 origin, vec3 direction, float near, float far) const override {
    std::optional<SurfacePoint> best;
    const vec3 reciprocal = 1.0f / direction;
    for (size_t index = 0; index < nodes_.size(); ++index) {
      const Node& node = nodes_[index];
      const vec3 a = (node.lower - origin) * reciprocal;
      const vec3 b = (node.upper - origin) * reciprocal;
      const vec3 entry = min(a, b);
      const vec3 exit = max(a, b);
      if (std::max({entry.x, entry.y, entry.z, near}) > std::min({exit.x, exit.y, exit.z, far})) {
        index = node.last;
      } else if (node.last == index) {
        for (uint32_t item = node.begin; item < node.end; ++item) {
          const SurfacePoint point = meet(items_[item].triangle, origin, direction);
          const bool inside = point.weights.x >= 0 && point.weights.y >= 0 && point.weights.x + point.weights.y <= 1;
          if (inside && point.t > near && point.t < far) far = best.emplace(point).t;
        }
      }
    }
    return best;
  }

  bool blocked(vec3 origin, vec3 direction, float near, float far) const override {
    return closest(origin, direction, near, far).has_value();
  }

 private:
  struct Item {
    vec3 position;
    uint32_t triangle;
  };
  /// Its descendants follow it, up to `last`.
  struct Node {
    vec3 lower, upper;
    uint32_t begin, end;
    size_t last;
  };

  vec3 corner(size_t triangle, size_t index) const {
    return mesh_.vertices[mesh_.indices[3 * triangle + index]].position;
  }

  Node add_node(uint32_t begin, uint32_t end) {
    const size_t index = nodes_.size();
    nodes_.emplace_back();
    Node node{vec3(kFar), vec3(-kFar), begin, end, index};
    const auto include = [&](vec3 lower, vec3 upper) {
      node.lower = min(node.lower, lower);
      node.upper = max(node.upper, upper);
    };
    for (uint32_t item = begin; item < end; ++item) include(items_[item].position, items_[item].position);
    if (end - begin <= 4) {
      for (size_t next = 3 * size_t{begin}; next < 3 * size_t{end}; ++next) {
        const vec3 point = corner(items_[next / 3].triangle, next % 3);
        include(point - 1e-4f, point + 1e-4f);
      }
    } else {
      const vec3 extent = node.upper - node.lower;
      const int axis = extent.x > std::max(extent.y, extent.z) ? 0 : extent.y > extent.z ? 1 : 2;
      const uint32_t middle = (begin + end) / 2;
      std::nth_element(items_.begin() + begin, items_.begin() + middle, items_.begin() + end,
                       [=](const Item& a, const Item& b) { return a.position[axis] < b.position[axis]; });
      for (const Node& child : {add_node(begin, middle), add_node(middle, end)}) include(child.lower, child.upper);
      node.last = nodes_.size() - 1;
    }
    return nodes_[index] = node;
  }

  /// Where the ray meets the triangle's plane, by Cramer's rule.
  SurfacePoint meet(uint32_t triangle, dvec3 origin, dvec3 direction) const {
    const dvec3 base = corner(triangle, 0);
    const dmat3 edges(dvec3(corner(triangle, 1)) - base, dvec3(corner(triangle, 2)) - base, -direction);
    const vec3 solution = inverse(edges) * (origin - base);
    return {solution.z, triangle, vec2(solution)};
  }

  const Mesh& mesh_;
  std::vector<Item> items_;
  std::vector<Node> nodes_;
};

/// shadows.comp and paths.rgen.
struct Shaders {
  const Mesh& mesh;
  const Tracer& tracer;
  uvec2 size;

  vec3 normal_at(const SurfacePoint& point, vec3 direction) const {
    const auto normal = [&](size_t corner) {
      return mesh.vertices[mesh.indices[3 * size_t{point.triangle} + corner]].normal;
    };
    const vec2 weights = point.weights;
    return facing((1 - weights.x - weights.y) * normal(0) + weights.x * normal(1) + weights.y * normal(2), direction);
  }

  vec3 shadows(uvec2 pixel) const {
    const vec3 direction = camera_direction(pixel, size);
    const std::optional<SurfacePoint> point = tracer.closest(kEye, direction, kNear, kFar);
    if (!point) return sky(direction);
    const vec3 position = kEye + direction * point->t;
    const vec3 normal = normal_at(*point, direction);
    const bool lit = !tracer.blocked(position + kNear * normal, kToSun, kNear, kFar);
    return albedo_at(position) * (0.25f + (lit ? 0.75f * max(dot(normal, kToSun), 0.0f) : 0));
  }

  vec3 paths(uvec2 pixel) const {
    vec3 origin = kEye;
    vec3 direction = camera_direction(pixel, size);
    vec3 light(0);
    vec3 share(1);
    for (uint segment = 0; segment < kSegments; ++segment) {
      const std::optional<SurfacePoint> point = tracer.closest(origin, direction, kNear, kFar);
      if (!point) return light + share * sky(direction);
      const vec3 normal = normal_at(*point, direction);
      origin += direction * point->t;
      share *= albedo_at(origin);
      origin += kNear * normal;
      const float sunward = dot(normal, kToSun);
      if (sunward > 0 && !tracer.blocked(origin, kToSun, kNear, kFar)) light += share * (0.6f * sunward);
      direction = bounce(normal, pixel, segment);
    }
    return light;
  }
};

}  // namespace

VkExtent2D RayJob::picture(Size size) const {
  const VkExtent2D whole = picture_size(size);
  const uint32_t by = size == Size::small ? 2 : divisor;
  return {whole.width / by, whole.height / by};
}

Mesh RayJob::mesh(Size size) const {
  const uint32_t cells = size == Size::small ? 12 : large ? 521 : 162;
  const uint32_t rows = size == Size::small ? 4 : large ? 101 : 32;
  Mesh all = support::surface(cells, cells, [](float u, float v) {
    return vec3(30 * u - 15, 0.25f * std::sin(23 * u) * std::sin(19 * v) + 0.04f * std::sin(131 * u + 97 * v),
                12 - 30 * v);
  });
  const Mesh ring = support::surface(2 * rows, rows, [](float u, float v) {
    const float tube = 0.33f + 0.04f * std::sin(8 * kTau * u + 2 * kTau * v);
    const float radius = 1 + tube * std::cos(kTau * v);
    return vec3(radius * std::sin(kTau * u), tube * std::sin(kTau * v), radius * std::cos(kTau * u));
  });
  support::Random random(5);
  for (int row = 0; row < 6; ++row) {
    for (int column = 0; column < 8; ++column) {
      const vec3 place = vec3(2.2f * float(column) - 7.7f, 1.2f, 5 - 2.4f * float(row)) + random.point(-0.35f, 0.35f);
      const float angle = random.between(0, kTau);
      const mat4 model = support::placement(place, 0.7f, angle, random.point(-1, 1));
      for (const uint32_t index : ring.indices) all.indices.push_back(uint32_t(all.vertices.size()) + index);
      for (const support::Vertex& vertex : ring.vertices) {
        all.vertices.push_back({model * vec4(vertex.position, 1), normalize(mat3(model) * vertex.normal), vertex.uv});
      }
    }
  }
  return all;
}

std::vector<uint32_t> trace_picture(const RayJob& job, Size size, const Mesh& mesh, const Tracer& tracer) {
  constexpr uint32_t kBandRows = 8;
  const VkExtent2D extent = job.picture(size);
  const Shaders shaders{mesh, tracer, {extent.width, extent.height}};
  std::vector<uint32_t> pixels(size_t{extent.width} * extent.height);
  std::atomic<uint32_t> next = 0;
  const auto work = [&] {
    for (uint32_t top = next.fetch_add(kBandRows); top < extent.height; top = next.fetch_add(kBandRows)) {
      for (uint32_t x = 0; x < extent.width; ++x) {
        for (uint32_t y = top; y < std::min(top + kBandRows, extent.height); ++y) {
          const vec3 light = job.shader == RayShader::shadows ? shaders.shadows({x, y}) : shaders.paths({x, y});
          pixels[size_t{y} * extent.width + x] = support::pack_color({light, 1});
        }
      }
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::thread::hardware_concurrency()) helpers.emplace_back(work);
  work();
  helpers.clear();
  return pixels;
}

Verdict judge_rays(const RayJob& job, Size size, const Mesh& mesh, std::span<const uint32_t> pixels) {
  // A path that grazes an edge goes another way from there on.
  const Tolerance tolerance{2, job.shader == RayShader::paths ? 0.01 : 0.002};
  return compare_pixels(pixels, trace_picture(job, size, mesh, PlainTracer(mesh)), tolerance);
}

}  // namespace tachylite::bench
