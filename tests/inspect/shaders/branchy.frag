#version 460
layout(location = 0) out vec4 colour;
void main() {
  float shade = 0;  // every pixel
  if (gl_FragCoord.x < 1) {
    for (int k = 0; k < 5; ++k) {
      shade += sin(gl_FragCoord.y + k);  // one column, </script><img src=x onerror="document.title=1">
    }
  }
  colour = vec4(shade);
}
