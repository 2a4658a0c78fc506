#version 450
// Planar 4:2:0 video to packed pixels, four at a time.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) readonly buffer Lumas { uint lumas[]; };
layout(binding = 1) readonly buffer Chromas { uint chromas[]; };
layout(binding = 2) writeonly buffer Pixels { uvec4 pixels[]; };
layout(push_constant) uniform Parameters { uint pitch; };

void main() {
  uvec2 at = gl_GlobalInvocationID.xy;
  vec4 luma = (unpackUnorm4x8(lumas[at.y * pitch + at.x]) - 0.0625) * 1.164;
  vec4 chroma = unpackUnorm4x8(chromas[at.y / 2 * pitch + at.x]) - 0.5;
  uvec4 four;
  for (uint i = 0; i < 4; ++i) {
    vec2 c = i < 2 ? chroma.xy : chroma.zw;
    four[i] = packUnorm4x8(vec4(luma[i] + vec3(1.793 * c.y, -0.213 * c.x - 0.533 * c.y, 2.112 * c.x), 1.0));
  }
  pixels[at.y * pitch + at.x] = four;
}
