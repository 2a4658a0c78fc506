#version 450
layout(local_size_x = 1) in;
layout(binding = 0, std430) buffer Data { uint words[]; };

struct Record {
  uint counts[40];
  bool is_odd;
};

const uint kSquares[36] = {0,   1,   4,   9,   16,  25,  36,  49,  64,  81,  100, 121, 144, 169, 196,  225,  256,  289,
                           324, 361, 400, 441, 484, 529, 576, 625, 676, 729, 784, 841, 900, 961, 1024, 1089, 1156, 1225};

Record bumped(Record record, uint index) {
  record.counts[index] += 1;
  record.is_odd = !record.is_odd;
  return record;
}

void main() {
  Record first;
  for (uint index = 0; index < 40; ++index) first.counts[index] = index;
  first.is_odd = false;
  Record second = bumped(first, words[0]);
  words[1] = kSquares[words[0]];
  words[2] = first.counts[words[0]];
  words[3] = second.counts[words[0]];
  switch (words[0]) {
    case 1: words[4] = 1; break;
    case 33: words[4] = second.is_odd ? 10 : 20;
    default: words[4] += 5;
  }
}
