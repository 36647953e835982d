#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/options.h"
#include "stage/run.h"

// What a command says of its outputs. `place` is `out/tables` or `out/files`.

namespace tailrace::stage {

// A small file that the command has left, or nothing.
[[nodiscard]] std::optional<std::string> ReadLeft(const Run& run, const std::string& name);

// Reads the output's manifest, if it has one. Throws an Error with every mistake in it.
void ReadManifest(const Run& run, const std::string& output, config::Options& options,
                  const std::function<void()>& validate = {});

// The outputs that are not declared, if the job loads those. Otherwise it warns of them.
[[nodiscard]] std::vector<std::string> Undeclared(const Run& run, const std::string& place,
                                                  const std::vector<std::string>& declared);

}  // namespace tailrace::stage
