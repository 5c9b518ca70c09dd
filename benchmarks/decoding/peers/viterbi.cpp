#include <algorithm>
#include <vector>

extern "C" void solve(int boards, int width, const int* starts, const double* scores,
                      const double* table, int* labels) {
  std::vector<double> best(width), next(width);
  std::vector<int> back;
  for (int board = 0; board < boards; ++board) {
    const int length = starts[board + 1] - starts[board];
    const double* rows = scores + starts[board] * width;
    back.resize(length * width);
    std::copy_n(rows, width, best.begin());
    for (int at = 1; at < length; ++at) {
      for (int to = 0; to < width; ++to) {
        int top = 0;
        double top_score = best[0] + table[to];
        for (int from = 1; from < width; ++from) {
          const double score = best[from] + table[from * width + to];
          if (score > top_score) {
            top_score = score;
            top = from;
          }
        }
        next[to] = top_score + rows[at * width + to];
        back[at * width + to] = top;
      }
      best.swap(next);
    }
    int label = std::ranges::max_element(best) - best.begin();
    for (int at = length - 1; at >= 0; --at) {
      labels[starts[board] + at] = label;
      label = back[at * width + label];
    }
  }
}
