layout(binding = 0) buffer Words { uint words[]; };
