#pragma once

#include <array>

#include "transform/step.h"

namespace tailrace {

extern const StepKind kRenameStep, kTablesStep, kColumnsStep, kMaskStep, kFilterStep, kSplitStep,
    kKeyStep, kToStringStep, kShardStep, kStreamMapsStep, kSetStep, kDropStep, kFailStep,
    kFlattenStep, kUnnestStep, kInjectStep, kCastStep, kInputMappingStep;

inline constexpr std::array kStepKinds = {
    &kRenameStep, &kTablesStep, &kColumnsStep,     &kMaskStep,    &kFilterStep,
    &kSplitStep,  &kKeyStep,    &kToStringStep,    &kShardStep,   &kStreamMapsStep,
    &kSetStep,    &kDropStep,   &kFailStep,        &kFlattenStep, &kUnnestStep,
    &kInjectStep, &kCastStep,   &kInputMappingStep};

}  // namespace tailrace
