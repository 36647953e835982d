#pragma once

#include <array>

#include "expr/function.h"

namespace tailrace::expr {

extern const FunctionGroup kOperatorFunctions, kNumberFunctions, kCollectionFunctions,
    kTextFunctions, kFormatFunctions, kHashFunctions, kJsonFunctions, kTimeFunctions, kTimeMethods,
    kFakeFunctions, kScelFunctions, kScelTimeFunctions;

inline constexpr std::array kFunctionTable = {
    &kOperatorFunctions, &kNumberFunctions, &kCollectionFunctions, &kTextFunctions,
    &kFormatFunctions,   &kHashFunctions,   &kJsonFunctions,       &kTimeFunctions,
    &kTimeMethods,       &kFakeFunctions,   &kScelFunctions,       &kScelTimeFunctions};

}  // namespace tailrace::expr
