#version 450
layout(location = 0) in vec3 position;
layout(push_constant) uniform Part { mat4 to_sun_clip_space; };

void main() { gl_Position = to_sun_clip_space * vec4(position, 1.0); }
