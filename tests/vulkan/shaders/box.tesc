#version 460
// Two opposite corners become four. Each invocation takes its corner from another, across a barrier.
layout(vertices = 4) out;
layout(location = 0) in vec4 colors[];
layout(location = 0) patch out vec4 color;
layout(location = 1) out vec2 opposite[];
layout(push_constant) uniform Levels { float level; };

void main() {
  const int other = 3 - gl_InvocationID;
  opposite[gl_InvocationID] = vec2(gl_in[other % 2].gl_Position.x, gl_in[other / 2].gl_Position.y);
  barrier();
  gl_out[gl_InvocationID].gl_Position = vec4(opposite[other], 0, 1);
  // A blue patch is discarded.
  gl_TessLevelOuter[gl_InvocationID] = colors[0].b == 1 ? 0 : level + gl_InvocationID;
  gl_TessLevelInner[gl_InvocationID % 2] = level;
  color = colors[gl_PatchVerticesIn - 1];
}
