#version 450
layout(local_size_x = 1) in;
layout(binding = 0, std430) buffer Data {
  layout(row_major) mat2x3 by_rows;  // Three rows, eight bytes apart.
  mat2 square;
  float results[];
};

void main() {
  vec3 product = by_rows * vec2(1, 10);
  results[0] = product.x;
  results[1] = product.z;
  results[2] = by_rows[results.length() - 7][2];
  results[3] = determinant(square);
  results[4] = inverse(square)[1][0];
  mat4 wide = mat4(square);
  wide[3][0] = 5;
  results[5] = determinant(wide);
  results[6] = (inverse(wide) * wide)[3][0];
  results[7] = cross(by_rows[0], by_rows[1]).y + (transpose(square) * square)[0][1];
}
