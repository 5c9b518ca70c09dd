#include "inference/weigher.hpp"

#include <cmath>
#include <numeric>

namespace gugo {
namespace {

// Where bounds fail on a longer board, an exact sum would most often fail too, and slowly.
constexpr int kMostSquaresTriedTwice = 64;
// A tied sequence has this many times its rivals as candidates at most, or else this many.
constexpr std::size_t kMostCandidatesPerRival = 16;
constexpr std::size_t kMostCandidates = 256;
constexpr double kLeastRivalThatMatters = 1e-10;

}  // namespace

void Weigher::run(Board& board, const SpanSets& sets, const Rank& rank, const Options& options,
                  Deadline& deadline, Weighing& weighing) {
  const LabelSequence& labels = weighing.labels;
  if (sets.labels() != board.labels ||
      std::ranges::any_of(labels, [&](int label) { return label < 0 || label >= board.labels; })) {
    throw InputError(text("the labels and their types must run from 0 to ", board.labels - 1));
  }
  board_ = &board;
  sets_ = &sets;
  rank_ = &rank;
  options_ = &options;
  deadline_ = &deadline;
  weighing_ = &weighing;
  rows_.resize(static_cast<std::size_t>(board.squares) * board.labels);
  // Whoever wants the whole table may take logs of it, and pruning loses the smallest entries.
  const bool is_summed = weighing.table != nullptr && has_exact_sums();
  is_bounded_ = false;
  log_partition_.reset();
  if (!is_summed && sum_under_relations()) {
    log_partition_ = relations_.log_partition();
    if (weighing.rivals > 0 && !relations_.find_rivals(weighing, deadline)) find_rivals();
    return;
  }
  is_bounded_ = !is_summed && sum_with_bounds();

  // Each sequence has one event for all its labels, and then those of its spans.
  const std::vector<int>& starts = weighing.starts;
  weighing.sequences.resize(starts.size() - 1);
  events_.clear();
  stops_.clear();
  auto stretch = weighing.breaks.begin();
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    sets.add_labels(starts[k], std::span(labels).subspan(starts[k], starts[k + 1] - starts[k]),
                    events_);
    stops_.push_back(events_.size());
    const std::size_t before = stops_.size();
    for (; *stretch < starts[k + 1]; ++stretch) {
      sets.add_spans(labels, stretch[0], stretch[1], events_, stops_);
    }
    weighing.sequences[k].spans.resize(stops_.size() - before);
  }
  weigh_events();

  std::size_t event = 0;
  auto stop = stops_.begin();
  for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
    Weighing::Sequence& sequence = weighing.sequences[k];
    const double error = error_of(k);
    const auto next_sum = [&] {
      double sum = 0;
      double own_error = error;
      for (const std::size_t last = *stop++; event < last; ++event) {
        sum += chances_[event];
        own_error += errors_[event];
      }
      sequence.exact = sequence.exact && own_error <= kExactWithin;
      return std::min(sum, 1.0);
    };
    sequence.probability = next_sum();
    std::ranges::generate(sequence.spans, next_sum);
  }
  for (int square = 0; square < board.squares; ++square) {
    weighing.fragments[square] =
        rows_[static_cast<std::size_t>(square) * board.labels + labels[square]];
  }
  if (weighing.table != nullptr) std::ranges::copy(rows_, weighing.table);
  if (weighing.rivals > 0) find_rivals();
}

bool Weigher::has_exact_sums() {
  if (board_->is_chain()) return true;
  const Deadline::Share share(*deadline_, 4);
  legal_ = weighing_->labels;
  Posterior posterior{rows_.data()};
  return inference_.exact(
      *board_, [this] { return find_legal(); }, *options_, *deadline_, posterior);
}

// An estimate never loses sight of the legal labeling that it starts from.
std::span<const int> Weigher::find_legal() {
  if (board_->score(legal_) == kBan) {
    const std::span<const int> best = (*rank_)(*board_, 1).labels(0);
    legal_.assign(best.begin(), best.end());
  }
  return legal_;
}

bool Weigher::sum_under_relations() {
  const SearchOptions& search = options_->search;
  const Deadline::Share share(*deadline_, 2);
  return search.exact_solvers &&
         relations_.run(*board_, *sets_, search.lattice_width, *deadline_, *weighing_);
}

// Returns false for a board that `Inference` sums better: a chain, or one that defeats the bounds.
bool Weigher::sum_with_bounds() {
  const Board& board = *board_;
  if (board.is_chain() || !options_->search.exact_solvers) return false;
  const Deadline::Share share(*deadline_, 2);
  if (!bounded_.run(board, weighing_->starts, weighing_->labels, options_->search, *deadline_)) {
    return false;
  }
  // Draws from the chain seldom meet a ban's demands, which `Inference` steers for with prices.
  if (bounded_.has_draws() && board.factors.empty() && board.may_ban_off_chain()) return false;
  const bool is_small = board.squares <= kMostSquaresTriedTwice;
  if (is_small && bounded_.error(0, board.squares) > kExactWithin && has_exact_sums()) return false;
  bounded_.marginals(weighing_->labels, rows_.data());
  return true;
}

// Of any event on the sequence, but for the event's own.
double Weigher::error_of(std::size_t sequence) const {
  const std::vector<int>& starts = weighing_->starts;
  return is_bounded_ ? bounded_.error(starts[sequence], starts[sequence + 1]) : 0;
}

void Weigher::weigh_events() {
  chances_.resize(events_.size());
  errors_.resize(events_.size());
  if (is_bounded_) {
    for (std::size_t event = 0; event < events_.size(); ++event) {
      const BoundedSums::Chance chance = bounded_.chance(events_, event);
      chances_[event] = chance.probability;
      errors_[event] = chance.error;
      deadline_->spend(100 * (events_.end(event) - events_.begin(event)));
    }
    return;
  }
  legal_ = weighing_->labels;
  Posterior posterior{rows_.data(), nullptr, &events_, chances_.data()};
  inference_.exact_or_close(
      *board_, [this] { return find_legal(); }, *options_, *deadline_, posterior);
  if (posterior.exact && posterior.log_partition == kBan) (*rank_)(*board_, 1);  // It throws.
  std::ranges::fill(errors_, posterior.exact ? 0 : kInfinity);
}

// Deals the clues to the sequences. One that reaches further ties all that it touches.
void Weigher::find_ties() {
  const Board& board = *board_;
  const std::vector<int>& starts = weighing_->starts;
  const int count = static_cast<int>(weighing_->sequences.size());
  tied_.assign(count, 0);
  if (count == 1) return;
  sequence_of_.resize(board.squares);
  for (int k = 0; k < count; ++k) {
    std::fill(sequence_of_.begin() + starts[k], sequence_of_.begin() + starts[k + 1], k);
    if (k > 0 && board.edges[starts[k] - 1] != board.blank_edge) tied_[k - 1] = tied_[k] = 1;
  }
  own_factors_.fill(count, [&](const auto& add) {
    for (const Factor& factor : board.factors) {
      const auto [first, last] = std::ranges::minmax(board.scope(factor));
      if (sequence_of_[first] == sequence_of_[last]) {
        add(sequence_of_[first], &factor);
        continue;
      }
      for (const int square : board.scope(factor)) tied_[sequence_of_[square]] = 1;
    }
  });
  own_stateful_.fill(count, [&](const auto& add) {
    for (const StatefulTerm& term : board.stateful) {
      const int first = sequence_of_[term.begin];
      const int last = sequence_of_[term.end - 1];
      if (first == last) add(first, &term);
      if (first != last) std::fill(tied_.begin() + first, tied_.begin() + last + 1, 1);
    }
  });
}

// The sequence with its own clues, and with messages in place of the links that leave it.
Board& Weigher::own_board(int sequence) {
  const Board& board = *board_;
  if (weighing_->sequences.size() == 1) return *board_;
  const int begin = weighing_->starts[sequence];
  const int end = weighing_->starts[sequence + 1];
  part_.squares = end - begin;
  part_.labels = board.labels;
  part_.stride = board.stride;
  part_.blank_edge = board.blank_edge;
  part_.unary.resize(part_.cell(part_.squares));
  std::copy_n(board.row(begin), part_.unary.size(), part_.unary.data());
  part_.edges.assign(board.edges.begin() + begin, board.edges.begin() + end - 1);
  part_.factors.clear();
  part_.scopes.clear();
  for (const Factor* factor : own_factors_[sequence]) {
    part_.factors.emplace_back(*factor).first = static_cast<int>(part_.scopes.size());
    for (const int square : board.scope(*factor)) part_.scopes.push_back(square - begin);
  }
  part_.stateful.clear();
  for (const StatefulTerm* term : own_stateful_[sequence]) {
    part_.stateful.push_back({term->clue, term->begin - begin, term->end - begin});
  }
  if (is_bounded_ && tied_[sequence] != 0) bounded_.add_links_from_outside(begin, part_);
  return part_;
}

// A sequence's own board ranks its labelings rightly unless it is tied. Then it only proposes them,
// and each is weighed on the whole board, in rounds that draw more while the order is in doubt.
void Weigher::find_rivals() {
  const std::size_t wanted = weighing_->rivals;
  std::vector<Weighing::Sequence>& sequences = weighing_->sequences;
  find_ties();
  contests_.clear();
  for (int k = 0; k < std::ssize(sequences); ++k) {
    Contest contest{k, wanted + 1, {}};
    if (tied_[k] != 0) contest.candidates += 1 + wanted / 2;
    if (tied_[k] != 0 || !weigh_by_scores(contest)) contests_.push_back(contest);
  }
  while (!contests_.empty()) {
    events_.clear();
    for (Contest& contest : contests_) {
      draw(contest);
      for (const Weighing::Rival& rival : sequences[contest.sequence].rivals) {
        sets_->add_labels(weighing_->starts[contest.sequence], rival.labels, events_);
      }
    }
    weigh_events();
    for (std::size_t event = 0; const Contest& contest : contests_) {
      Weighing::Sequence& sequence = sequences[contest.sequence];
      const double error = error_of(contest.sequence);
      for (Weighing::Rival& rival : sequence.rivals) {
        sequence.exact = sequence.exact && error + errors_[event] <= kExactWithin;
        rival.probability = std::min(chances_[event++], 1.0);
      }
      // Without ties the best rival has the most true digits, and the scores tell the rest.
      if (tied_[contest.sequence] == 0 && !sequence.rivals.empty()) {
        share_out(contest, contest.scores[0] - std::log(sequence.rivals[0].probability));
      }
    }
    std::erase_if(contests_, [&](const Contest& contest) { return is_settled(contest); });
    for (Contest& contest : contests_) contest.candidates *= 3;
  }
  const bool may_ban = board_->may_ban_off_chain();
  for (int k = 0; k < std::ssize(sequences); ++k) {
    std::vector<Weighing::Rival>& rivals = sequences[k].rivals;
    std::ranges::stable_sort(rivals, std::greater<>(), &Weighing::Rival::probability);
    // The rest of the board may ban what a tied sequence allows.
    while (may_ban && tied_[k] != 0 && !rivals.empty() && rivals.back().probability == 0) {
      rivals.pop_back();
    }
    if (rivals.size() > wanted) rivals.resize(wanted);
  }
}

// Draws and weighs the rivals of a sequence that is not tied. Returns false if all that tells Z is
// a probability too small to have true digits, and they would matter.
bool Weigher::weigh_by_scores(Contest& contest) {
  Weighing::Sequence& sequence = weighing_->sequences[contest.sequence];
  if (!log_partition_ && sequence.probability == 0) return false;
  draw(contest);
  share_out(contest, log_partition_.value_or(contest.given_score - std::log(sequence.probability)));
  return log_partition_ || sequence.probability > kLeastTrustedShare || sequence.rivals.empty() ||
         sequence.rivals[0].probability < kLeastRivalThatMatters;
}

// Without ties, each rival has exp(score) / Z.
void Weigher::share_out(const Contest& contest, double log_partition) {
  std::vector<Weighing::Rival>& rivals = weighing_->sequences[contest.sequence].rivals;
  for (std::size_t rank = 0; rank < rivals.size(); ++rank) {
    rivals[rank].probability = std::min(std::exp(contest.scores[rank] - log_partition), 1.0);
  }
}

// Makes the best labelings of the sequence's own board its rivals, but for the given one.
void Weigher::draw(Contest& contest) {
  Board& board = own_board(contest.sequence);
  const auto given =
      std::span(weighing_->labels).subspan(weighing_->starts[contest.sequence], board.squares);
  const Ranking& ranking = (*rank_)(board, contest.candidates);
  std::vector<Weighing::Rival>& rivals = weighing_->sequences[contest.sequence].rivals;
  rivals.clear();
  contest.scores.clear();
  contest.given_score = board.score(given);
  for (std::size_t rank = 0; rank < ranking.size(); ++rank) {
    const std::span<const int> labels = ranking.labels(rank);
    if (std::ranges::equal(labels, given)) continue;
    rivals.push_back({{labels.begin(), labels.end()}, 0});
    contest.scores.push_back(ranking.score(rank));
  }
}

// A labeling that was not drawn has no more than the mass that is left. It would also need a ratio
// of probability to score beyond those seen, by more than those differ among themselves.
bool Weigher::is_settled(const Contest& contest) {
  const Weighing::Sequence& sequence = weighing_->sequences[contest.sequence];
  const std::size_t wanted = weighing_->rivals;
  const std::size_t drawn = sequence.rivals.size();
  if (tied_[contest.sequence] == 0 || drawn + 1 < contest.candidates || deadline_->expired() ||
      3 * contest.candidates > std::max(kMostCandidates, kMostCandidatesPerRival * wanted)) {
    return true;
  }
  std::vector<double> chances;
  double least = kInfinity;
  double most = kBan;
  for (std::size_t rank = 0; rank < drawn; ++rank) {
    chances.push_back(sequence.rivals[rank].probability);
    least = std::min(least, std::log(chances.back()) - contest.scores[rank]);
    most = std::max(most, std::log(chances.back()) - contest.scores[rank]);
  }
  const double left = 1 - std::accumulate(chances.begin(), chances.end(), sequence.probability);
  std::ranges::nth_element(chances, chances.begin() + (wanted - 1), std::greater<>());
  const double last = chances[wanted - 1];
  return (last > 0 && left <= last + kExactWithin) ||
         contest.scores.back() + most + (most - least) <= std::log(last + kExactWithin / 10);
}

}  // namespace gugo
