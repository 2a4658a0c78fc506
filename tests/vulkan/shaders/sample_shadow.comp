#version 460
layout(local_size_x = 1) in;
layout(binding = 0) buffer Points { vec4 points[]; };
layout(binding = 1) uniform sampler2DShadow image;

void main() { points[gl_WorkGroupID.x] = vec4(textureLod(image, points[gl_WorkGroupID.x].xyz, 0)); }
