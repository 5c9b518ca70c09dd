#include "search/puct.hpp"

#include <algorithm>
#include <limits>

#include "kernels/dispatch.hpp"

#ifdef GUGO_AVX2
#include <immintrin.h>
#endif

namespace gugo {
namespace {

// Scores the moves from `from` on, and finds the first greatest of all.
int finish(const MoveStats& moves, const Puct& rule, double* scores, int from, double best) {
  for (int k = from; k < moves.count; ++k) {
    scores[k] = rule(moves.value[k], moves.prior[k], moves.visits[k]);
    best = std::max(best, scores[k]);
  }
  return static_cast<int>(std::find(scores, scores + moves.count - 1, best) - scores);
}

#ifdef GUGO_AVX2
GUGO_AVX2 int select_avx2(const MoveStats& moves, const Puct& rule, double* scores) {
  __m256d best = _mm256_set1_pd(-std::numeric_limits<double>::infinity());
  int k = 0;
  for (; k + 4 <= moves.count; k += 4) {
    const __m256d score =
        (_mm256_loadu_pd(moves.value + k) - rule.low) * rule.scale +
        rule.bonus * _mm256_loadu_pd(moves.prior + k) / (1.0 + _mm256_loadu_pd(moves.visits + k));
    _mm256_storeu_pd(scores + k, score);
    best = _mm256_max_pd(best, score);
  }
  const double top = std::max({best[0], best[1], best[2], best[3]});
  _mm256_zeroupper();
  return finish(moves, rule, scores, k, top);
}
#endif

}  // namespace

int puct_select_portable(const MoveStats& moves, const Puct& rule, double* scores) {
  return finish(moves, rule, scores, 0, -std::numeric_limits<double>::infinity());
}

int puct_select(const MoveStats& moves, const Puct& rule, double* scores) {
#ifdef GUGO_AVX2
  if (moves.count >= 8 && use_avx2()) return select_avx2(moves, rule, scores);
#endif
  return puct_select_portable(moves, rule, scores);
}

}  // namespace gugo
