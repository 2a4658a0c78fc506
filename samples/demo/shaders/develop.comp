#version 450
// Turns the film's mean light into sRGB pixels.

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Film { vec4 film[]; };
layout(binding = 1) writeonly buffer Picture { uint pixels[]; };

void main() {
  uint pixel = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * 64 + gl_LocalInvocationID.x;
  if (pixel >= pixels.length()) return;
  vec3 exposed = 1.0 - exp(-1.7 * film[pixel].rgb / max(film[pixel].a, 1.0));
  vec3 color = mix(exposed, smoothstep(0.0, 1.0, exposed), 0.35);
  color = mix(12.92 * color, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, greaterThan(color, vec3(0.0031308)));
  pixels[pixel] = packUnorm4x8(vec4(color, 1.0));
}
