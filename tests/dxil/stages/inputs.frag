#version 460
layout(location = 0) in vec4 colour;
layout(location = 1) in vec2 uv;
layout(location = 1, component = 2) in float fog;
layout(location = 2) flat in ivec2 tag;
layout(location = 3) noperspective in vec2 screen;
layout(location = 4) centroid in vec3 normal;
in float gl_ClipDistance[3];
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
layout(location = 2) out ivec4 third;

void main() {
  first = colour + vec4(uv, fog, gl_ClipDistance[2]) + vec4(screen, normal.xy);
  second = gl_FragCoord * (gl_FrontFacing ? 1 : -1);
  third = ivec4(tag, gl_PrimitiveID, -7);
  gl_FragDepth = fract(gl_FragCoord.z + uv.x);
}
