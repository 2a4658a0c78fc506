#version 460
layout(quads, equal_spacing, cw) in;
layout(location = 0) patch in vec4 color;
layout(location = 0) out vec4 value;

void main() {
  gl_Position = mix(mix(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_TessCoord.x),
                    mix(gl_in[2].gl_Position, gl_in[3].gl_Position, gl_TessCoord.x), gl_TessCoord.y);
  value = color;
}
