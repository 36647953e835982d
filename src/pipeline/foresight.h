#pragma once

#include "config/document.h"
#include "format/describe.h"
#include "transform/chain.h"

namespace tailrace {

// Plans each table that the file names, and one that it does not, from the file alone. Reports
// what no feed could put right, such as an order of steps that would leak.
void ReportCertainProblems(const Chain& chain, const Feed& feed, config::Document& document);

}  // namespace tailrace
