#version 460
layout(location = 0) sample in vec4 colour;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

void main() {
  first = vec4(colour.xy + interpolateAtCentroid(uv) - uv, gl_SamplePosition);
  second = vec4(interpolateAtSample(uv, 2) + interpolateAtOffset(uv, vec2(0.25, -0.125)), gl_SampleID, gl_SampleMaskIn[0]);
  gl_SampleMask[0] = 0xb;
}
