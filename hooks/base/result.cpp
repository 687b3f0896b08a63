#include "base/result.hpp"

#include <cerrno>
#include <system_error>

namespace hosthook {
namespace {

const char* usual_remedy(int number) {
  switch (number) {
    case ENOSPC:
    case EDQUOT:
      return "free some space there, then run the command again";
    case EROFS:
      return "mount it writable (in a chart, with extraHostPaths), or name the directory that the runtime "
             "really uses";
    case EACCES:
    case EPERM:
      return "run as root, and check for an immutable flag (lsattr) or a security policy";
    case EIO:
      return "check the disk (dmesg), then run the command again";
    default:
      return "fix the cause, then run the command again";
  }
}

}  // namespace

Failure fail(Errc code, std::string what, std::string cause, std::string remedy) {
  return Failure{
      Error{.code = code, .what = std::move(what), .cause = std::move(cause), .remedy = std::move(remedy)}};
}

Failure os_error(int number, std::string what) {
  return Failure{Error{.code = Errc::System,
                       .what = std::move(what),
                       .cause = std::generic_category().message(number),
                       .remedy = usual_remedy(number),
                       .os_errno = number}};
}

Failure changed_meanwhile(const std::string& what) {
  return fail(Errc::Changed, "cannot go on with " + what, "it keeps changing while hosthook works on it",
              "stop whatever is writing there, then run the command again");
}

}  // namespace hosthook
