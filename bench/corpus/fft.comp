#version 450
// Transforms of 256 complex values in shared memory.
layout(local_size_x = 128) in;

layout(binding = 0) buffer Samples { vec2 samples[]; };
layout(push_constant) uniform Parameters { float direction; };

shared vec2 line[256];

void main() {
  uint lane = gl_LocalInvocationID.x, start = gl_WorkGroupID.x * 256;
  line[bitfieldReverse(lane) >> 24] = samples[start + lane];
  line[bitfieldReverse(lane + 128) >> 24] = samples[start + lane + 128];
  for (uint span = 1; span < 256; span *= 2) {
    barrier();
    uint k = lane & (span - 1), low = (lane - k) * 2 + k;
    float angle = direction * 3.14159265 * float(k) / float(span);
    vec2 turn = vec2(cos(angle), sin(angle)), a = line[low], b = line[low + span];
    b = vec2(b.x * turn.x - b.y * turn.y, b.x * turn.y + b.y * turn.x);
    line[low] = a + b;
    line[low + span] = a - b;
  }
  barrier();
  samples[start + lane] = line[lane];
  samples[start + lane + 128] = line[lane + 128];
}
