#pragma once

#include <span>

#include "kernels/digest.h"

// The engines behind Md5Hex. Each meets its whole contract.
namespace tailrace::kernels {

// One job in each Highway lane. A vector costs as much as its longest text, however empty it is.
void Md5InLanes(std::span<const HashJob> jobs);

// One job at a time.
void Md5WithOpenSsl(std::span<const HashJob> jobs);

}  // namespace tailrace::kernels
