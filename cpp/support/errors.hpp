// The failures that a caller can act on. Each has a Python twin of the same name.
#pragma once

#include <initializer_list>
#include <ostream>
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

// A piece of a message with its type forgotten, so that one function writes all messages.
struct MessagePart {
  const void* value;
  void (*write)(std::ostream& out, const void* value);
};

std::string message_of(std::initializer_list<MessagePart> parts);

template <class Part>
void write_part(std::ostream& out, const void* part) {
  out << *static_cast<const Part*>(part);
}

template <class... Parts>
std::string text(Parts... parts) {
  return message_of({{static_cast<const void*>(&parts), &write_part<Parts>}...});
}

}  // namespace gugo
