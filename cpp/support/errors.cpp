#include "support/errors.hpp"

#include <sstream>

namespace gugo {

std::string message_of(std::initializer_list<MessagePart> parts) {
  std::ostringstream out;
  for (const MessagePart& part : parts) part.write(out, part.value);
  return out.str();
}

}  // namespace gugo
