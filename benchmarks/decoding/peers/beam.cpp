#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

namespace {

struct Candidate {
  double score;
  int parent, label;
};

// Adds the terms that end on square `at` to each label's score. Returns the next square's program.
const int* add_terms(const int* program, const double* tables, int width, int at,
                     const std::uint8_t* path, double* scores) {
  for (int terms = *program++; terms > 0; --terms) {
    const double* table = tables + *program++;
    int cell = 0, step = 0;
    for (int arity = *program++; arity > 0; --arity) {
      const int square = *program++;
      cell = cell * width + (square == at ? 0 : path[square]);
      step = square == at ? 1 : step * width;
    }
    for (int label = 0; label < width; ++label) scores[label] += table[cell + label * step];
  }
  return program;
}

}  // namespace

extern "C" void solve(int boards, int width, const int* starts, const double* scores,
                      const double* /*table*/, int* labels, const int* program,
                      const double* tables, int single_run, int beam) {
  std::vector<Candidate> kept, candidates;
  std::vector<std::uint8_t> paths, next;
  std::vector<double> row(width);
  for (int board = 0; board < boards; ++board) {
    const int length = starts[board + 1] - starts[board];
    kept.assign(1, {0, 0, 0});
    paths.resize(beam * length);
    next.resize(beam * length);
    for (int at = 0; at < length; ++at) {
      const int* terms = program;
      candidates.clear();
      for (int id = 0; id < std::ssize(kept); ++id) {
        const std::uint8_t* path = &paths[id * length];
        std::copy_n(scores + (starts[board] + at) * width, width, row.begin());
        program = add_terms(terms, tables, width, at, path, row.data());
        for (int past = 0; single_run != 0 && past < at; ++past) {
          if (path[past] != path[at - 1])
            row[path[past]] = -std::numeric_limits<double>::infinity();
        }
        for (int label = 0; label < width; ++label) {
          candidates.push_back({kept[id].score + row[label], id, label});
        }
      }
      const auto cut = candidates.begin() + std::min<int>(beam, candidates.size());
      std::ranges::nth_element(candidates, cut, std::greater<>(), &Candidate::score);
      kept.assign(candidates.begin(), cut);
      for (int id = 0; id < std::ssize(kept); ++id) {
        std::copy_n(&paths[kept[id].parent * length], at, &next[id * length]);
        next[id * length + at] = kept[id].label;
      }
      paths.swap(next);
    }
    const auto best = std::ranges::max_element(kept, {}, &Candidate::score) - kept.begin();
    std::copy_n(&paths[best * length], length, labels + starts[board]);
  }
}
