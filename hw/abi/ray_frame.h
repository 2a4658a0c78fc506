// How the kernels of a ray pipeline and its scheduler talk to each other.
//
// Each invocation of a shader has a frame in an arena. A kernel runs one part of one shader, from its start or from
// just after a shader call up to the next call or its end, for a list of frames. Its arguments are:
//
//   parameters  The LaunchParameters.
//   word 0      The arena's address. Frames are named by their offsets in it, and offset 0 is a frame of zeros.
//   word 1      A u32 frame for each invocation, followed by kFrameListPadding zeros.
//   word 2      A u32 for each invocation, where it leaves the number of the part to resume at, or 0 if it has ended.
//
// A frame is a FrameHeader, then a TraceRecord if the shader traces, then its stack, then the payload that it passes.
#pragma once

#include <array>
#include <cstdint>

namespace tachylite::abi {

inline constexpr uint32_t kFrameListPadding = 64;
/// A scalar takes at least a word, so this holds the 32 bytes that Vulkan asks for, whatever their types.
inline constexpr uint32_t kHitAttributeWords = 32;

inline constexpr uint32_t kHitKindFrontFacingTriangle = 0xfe;
inline constexpr uint32_t kHitKindBackFacingTriangle = 0xff;

struct LaunchParameters {
  std::array<uint32_t, 3> size{};
};

/// What an any-hit shader says of a candidate.
enum class Verdict : uint32_t { accept, ignore, accept_and_stop };

struct FrameHeader {
  /// The frame that traced the ray, or that called this callable shader, and where its payload lies in the arena.
  uint32_t caller;
  uint32_t payload;
  /// The address of the data that follows the handle in the binding table.
  uint64_t shader_record;
  std::array<uint32_t, 3> launch_id;
  /// The record of the callable shader that this one calls.
  uint32_t callable_index;

  /// Kernels do not touch it.
  struct SchedulerState {
    uint32_t shader;
    /// The part to run next.
    uint32_t part;
    /// The frame that waits for this one: the caller, or the intersection shader that reported a hit.
    uint32_t parent;
    /// The rays being traced, and the bytes of frames, from the ray generation shader down to here.
    uint32_t ray_depth;
    uint32_t stack_bytes;
    std::array<uint32_t, 3> cursor;
  } scheduler;
};

/// The words of a traversal's request up to its cursor: see ray.h.
struct FrameRay {
  uint64_t structure;
  uint32_t flags;
  uint32_t cull_mask;
  std::array<float, 3> origin;
  std::array<float, 3> direction;
  float t_min;
  /// It shrinks as hits are accepted.
  float t_max;
};

struct FrameHit {
  float t;
  uint32_t kind;
  uint32_t primitive;
  uint32_t geometry;
  /// The address of the InstanceRecord; 0 where there is no hit.
  uint64_t instance;
  /// The traversal unit's HitFlags.
  uint32_t flags;
  /// Where the shaders for it are, in the binding table.
  uint32_t record_index;
  std::array<uint32_t, kHitAttributeWords> attributes;
};

struct TraceRecord {
  FrameRay ray;
  uint32_t record_offset;
  uint32_t record_stride;
  uint32_t miss_index;
  Verdict verdict;
  FrameHit closest;
  FrameHit candidate;
};

struct TracingFrame {
  FrameHeader header;
  TraceRecord trace;
};

static_assert(sizeof(FrameHeader) == 64 && sizeof(TracingFrame) % 64 == 0);

}  // namespace tachylite::abi
