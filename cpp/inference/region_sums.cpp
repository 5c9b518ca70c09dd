#include "inference/region_sums.hpp"

#include <numeric>

namespace gugo {

void scatter(const Region& region, const AlignedScores& rows, int stride, double* out) {
  for (const auto& variable : std::span(region.variables).first(region.squares)) {
    double* row = out + static_cast<std::size_t>(variable.square) * stride;
    for (std::size_t at = variable.at; at < variable.at + variable.size; ++at) {
      row[region.label_of[at]] = rows[at];
    }
  }
}

std::span<const Group> RegionSums::begin(const Board& board, const LabelSequence& legal,
                                         Posterior& posterior) {
  board_ = &board;
  legal_ = &legal;
  posterior_ = &posterior;
  index_.build(board);
  domains_.reset(board);
  builder_.reset(board, index_, domains_);
  summed_.assign(board.squares, false);
  paired_.assign(board.squares, false);
  for (int at = 0; at < board.squares; ++at) {
    double* row = posterior.row(at, board.labels);
    for (int label = 0; label < board.labels; ++label) {
      if (board.row(at)[label] == kBan) row[label] = 0;
    }
    if (domains_.size(at) == 1) row[legal[at]] = 1;
  }
  posterior.log_partition = board.score(legal);
  if (posterior.events != nullptr) index_events();
  return partition_.split(board, domains_);
}

void RegionSums::index_events() {
  const Events& events = *posterior_->events;
  std::fill_n(posterior_->chances, events.size(), 1.0);
  events_.fill(board_->squares, [&](const auto& add) {
    for (std::size_t event = 0; event < events.size(); ++event) {
      for (int at = events.begin(event); at < events.end(event); ++at) add(at, event);
    }
  });
}

bool RegionSums::sum(const Region& region, Deadline& deadline) {
  if (!elimination_.run(region, Elimination::Mode::kSum, deadline)) return false;
  region.read(*legal_, assignment_);
  posterior_->log_partition -= elimination_.log_probability(assignment_);
  elimination_.marginals(rows_, deadline, posterior_->pairs != nullptr);
  scatter(region, rows_, board_->labels, posterior_->labels);
  for (int id = 0; id < region.squares; ++id) summed_[region.variables[id].square] = true;
  if (posterior_->pairs != nullptr) add_pairs(region);
  if (posterior_->events != nullptr) weigh_events(region, deadline);
  return true;
}

// Two open neighbours that depend on each other share a term: their edge.
void RegionSums::add_pairs(const Region& region) {
  const EliminationPlan& plan = elimination_.plan();
  const auto label = [&](int variable, int place) {
    return region.label_of[region.variables[variable].at + plan.choice(variable, place)];
  };
  for (int piece = 0; piece < std::ssize(plan.pieces); ++piece) {
    const std::span<const int> scope = plan.scope(plan.pieces[piece]);
    if (plan.pieces[piece].term == EliminationPlan::kNone || scope.size() != 2) continue;
    const int square = region.variables[scope[0]].square;
    if (std::max(scope[0], scope[1]) >= region.squares || paired_[square] ||
        region.variables[scope[1]].square != square + 1) {
      continue;
    }
    paired_[square] = true;
    const double* joint = elimination_.marginals_of(piece);
    for (int a = 0; a < plan.size(scope[0]); ++a) {
      double* row = posterior_->pairs + label(scope[0], a) * board_->labels;
      for (int b = 0; b < plan.size(scope[1]); ++b) row[label(scope[1], b)] += *joint++;
    }
  }
}

void RegionSums::weigh_events(const Region& region, Deadline& deadline) {
  touches_.clear();
  for (int id = 0; id < region.squares; ++id) {
    for (const std::size_t event : events_[region.variables[id].square])
      touches_.emplace_back(event, id);
  }
  std::ranges::sort(touches_);
  for (auto touch = touches_.begin(); touch != touches_.end();) {
    const std::size_t event = touch->first;
    bool possible = true;
    for (evidence_.clear(); touch != touches_.end() && touch->first == event; ++touch) {
      const int square = region.variables[touch->second].square;
      evidence_.push_back({touch->second, posterior_->events->set(event, square)});
      possible = possible && share(event, square) > 0;
    }
    posterior_->chances[event] *= possible ? elimination_.probability(evidence_, deadline) : 0;
  }
}

// The probability that one square of an event has a label in its set.
double RegionSums::share(std::size_t event, int square) const {
  const double* row = posterior_->row(square, board_->labels);
  return std::inner_product(row, row + board_->labels, posterior_->events->set(event, square), 0.0);
}

void RegionSums::finish() {
  const int count = board_->labels;
  for (int at = 0; posterior_->pairs != nullptr && at + 1 < board_->squares; ++at) {
    const double* row = posterior_->row(at, count);
    for (int a = 0; !paired_[at] && a < count; ++a) {
      for (int b = 0; row[a] > 0 && b < count; ++b) {
        posterior_->pairs[a * count + b] += row[a] * row[count + b];
      }
    }
  }
  const Events* events = posterior_->events;
  for (std::size_t event = 0; events != nullptr && event < events->size(); ++event) {
    double least = 1;
    for (int at = events->begin(event); at < events->end(event); ++at) {
      if (!summed_[at]) least = std::min(least, share(event, at));
    }
    posterior_->chances[event] *= least;
  }
}

}  // namespace gugo
