#version 450
// Counts brightness in shared memory, then adds each workgroup's counts to the total.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) buffer Bins { uint bins[256]; };
layout(push_constant) uniform Parameters { uint count; };

shared uint local_bins[256];

void main() {
  uint bin = gl_LocalInvocationIndex;
  local_bins[bin] = 0;
  barrier();

  uint stride = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  for (uint i = gl_GlobalInvocationID.x; i < count; i += stride) {
    uint pixel = pixels[i];
    uint luma = (54 * (pixel & 255) + 183 * (pixel >> 8 & 255) + 19 * (pixel >> 16 & 255)) >> 8;
    atomicAdd(local_bins[luma], 1);
  }
  barrier();

  if (local_bins[bin] != 0) atomicAdd(bins[bin], local_bins[bin]);
}
