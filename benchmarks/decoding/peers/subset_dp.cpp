#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

// It visits only members of each set, and only sets that the squares so far can have filled.
extern "C" void solve(int boards, int width, const int* starts, const double* scores,
                      const double* table, int* labels) {
  constexpr double kNone = -std::numeric_limits<double>::infinity();
  const unsigned sets = 1U << width;
  const std::size_t states = std::size_t{sets} * width;
  std::vector<double> best, next;
  std::vector<std::uint8_t> back;
  for (int board = 0; board < boards; ++board) {
    const int length = starts[board + 1] - starts[board];
    const double* rows = scores + starts[board] * width;
    best.assign(states, kNone);
    next.assign(states, kNone);
    back.resize(length * states);
    for (int label = 0; label < width; ++label) best[(1U << label) * width + label] = rows[label];
    for (int at = 1; at < length; ++at) {
      for (unsigned set = 1; set < sets; ++set) {
        if (std::popcount(set) > at + 1) continue;
        for (unsigned members = set; members != 0; members &= members - 1) {
          const int to = std::countr_zero(members);
          const unsigned before = set ^ (1U << to);
          int top = to;
          double top_score = best[set * width + to] + table[to * width + to];
          for (unsigned others = before; others != 0; others &= others - 1) {
            const int from = std::countr_zero(others);
            const double score = best[before * width + from] + table[from * width + to];
            top = score > top_score ? from : top;
            top_score = std::max(top_score, score);
          }
          next[set * width + to] = top_score + rows[at * width + to];
          back[at * states + set * width + to] = top;
        }
      }
      best.swap(next);
    }
    const auto last = std::ranges::max_element(best) - best.begin();
    unsigned set = last / width;
    int label = last % width;
    for (int at = length - 1; at >= 0; --at) {
      labels[starts[board] + at] = label;
      const int from = back[at * states + set * width + label];
      if (from != label) set ^= 1U << label;
      label = from;
    }
  }
}
