#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;

void main() {
  if (int(gl_FragCoord.x) % 2 == 1) discard;
  color = value;
  gl_FragDepth = gl_FragCoord.y / 8;
}
