#pragma once

#include <memory>
#include <span>
#include <string>

#include "cli/command.hpp"

namespace hosthook {

/// A command line, understood.
class Arguments {
 public:
  explicit Arguments(std::span<const char* const> words);

  std::string text;            ///< Help or the version, to print instead of running anything.
  std::optional<Error> error;  ///< If it could not be understood.
  [[nodiscard]] const Command& command() const { return program_.chosen(); }

 private:
  std::shared_ptr<CLI::App> app_;
  Command program_;
};

}  // namespace hosthook
