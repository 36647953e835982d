#pragma once

#include <array>

#include "expr/function.h"

namespace tailrace::expr {

extern const FunctionGroup kOperatorFunctions, kArithmeticFunctions, kNumberFunctions,
    kNumberMethods, kCollectionFunctions, kTextFunctions, kTextCaseFunctions, kTextLayoutFunctions,
    kEncodingFunctions, kFormatFunctions, kHashFunctions, kJsonFunctions, kTimeFunctions,
    kTimeMethods, kFakeFunctions, kFakeValueFunctions, kFakeTimeFunctions, kScelFunctions,
    kScelTextFunctions, kScelRegexFunctions, kScelTimeFunctions;

inline constexpr std::array kFunctionTable = {
    &kOperatorFunctions,   &kArithmeticFunctions, &kNumberFunctions,   &kNumberMethods,
    &kCollectionFunctions, &kTextFunctions,       &kTextCaseFunctions, &kTextLayoutFunctions,
    &kEncodingFunctions,   &kFormatFunctions,     &kHashFunctions,     &kJsonFunctions,
    &kTimeFunctions,       &kTimeMethods,         &kFakeFunctions,     &kFakeValueFunctions,
    &kFakeTimeFunctions,   &kScelFunctions,       &kScelTextFunctions, &kScelRegexFunctions,
    &kScelTimeFunctions};

}  // namespace tailrace::expr
