#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/report.hpp"

/// How a worker's result reaches the coordinator: as its termination message, which needs no credentials
/// and no connection to the kubelet.
namespace hosthook::cluster {

/// A report cut down to fit. The kubelet drops the head of a longer message.
[[nodiscard]] std::string termination_message(const Report& report);

struct NodeResult {
  NodeRow row;
  std::size_t omitted = 0;     ///< Lines and installations that only the worker's log has.
  std::string listing_sha256;  ///< Of what the worker printed, if that is not a report.
};

/// Anything but a whole message that agrees with the exit code is a failure (rule 10).
[[nodiscard]] NodeResult read_termination_message(const std::string& message, int exit_code);

/// Takes the row's lines and installations from the full report in a worker's log, if that has one.
[[nodiscard]] bool read_worker_log(const std::string& log, NodeRow& row);

/// A snapshot is too large for a termination message, so that has only its hash, and the log has the text.
/// Empty unless the log has all of it.
[[nodiscard]] std::optional<std::string> read_listing(const std::string& log, const std::string& sha256);

/// Its fields in a JSON report. Those that are empty are left out.
[[nodiscard]] Json json_of(const InstallationIdentity& installation);

}  // namespace hosthook::cluster
