#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 1, binding = 0) uniform texture2D planes[3];
layout(set = 1, binding = 1) uniform sampler filtering;
layout(set = 1, binding = 2) uniform texture2D last;
layout(set = 2, binding = 0) uniform sampler2D bindless[];
layout(push_constant) uniform Pushed { float scale; uint chosen; };
layout(location = 1) in vec2 uv;
layout(location = 2) flat in ivec2 tag;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

void main() {
  first = texture(sampler2D(planes[chosen], filtering), uv) + texture(sampler2D(last, filtering), uv);
  second = texture(bindless[nonuniformEXT(tag.x & 1)], uv) + texture(sampler2D(planes[2], filtering), uv.yx);
}
