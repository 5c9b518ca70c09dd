// The failures that a caller can act on. Each has a Python twin of the same name.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace gugo {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An argument is wrong. The message names it, the position and the mend.
struct InputError : Error {
  using Error::Error;
};

// It is proved that the bans leave no labeling.
struct InfeasibleError : Error {
  using Error::Error;
};

// The search ended with neither a legal labeling nor a proof that there is none.
struct BudgetError : Error {
  using Error::Error;
};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

}  // namespace gugo
