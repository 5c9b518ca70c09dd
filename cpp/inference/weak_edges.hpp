// Estimates marginals where links tie a long chain into one wide region, by cutting the chain.
//
// A cut edge E between squares i and j gives way to a message on each, added to its scores:
//
//   m_j(b) = the sum over a of E[a][b] p_i(a) / m_i(a)
//
// The regions that remain are summed exactly, which gives new p, until the messages settle. That is
// belief propagation between regions (Choi and Darwiche 2006). It errs only on loops through cut
// edges, and the less the more independent their two ends are. So a first round cuts every edge to
// measure that, and a second cuts only the weakest that leave each region narrow. In a document,
// each repeated name then is a region, with the words beside it that depend on it.
#pragma once

#include <span>
#include <vector>

#include "inference/region_sums.hpp"

namespace gugo {

// Cuts among the squares marked `wide`; the others' regions must need no more than `entries`.
// Returns false if the links alone are too wide, the messages do not settle, or time runs out. The
// posterior's rows may then have changed, but only to those of a better estimate than a frozen one.
bool sum_across_weak_edges(const Board& board, const LabelSequence& legal,
                           const std::vector<bool>& wide, std::size_t entries, RegionSums& sums,
                           Deadline& deadline, Posterior& posterior);

}  // namespace gugo
