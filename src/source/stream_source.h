#pragma once

#include <memory>

#include "source/input_file.h"

namespace tailrace {

// Reads in order what cannot be divided unread: a pipe, an archive, another encoding, an array or
// CSV. A piece goes on as soon as it has a whole message and nothing more is waiting.
//
// There is no way into the middle of such a file. So a position counts messages, and a run that
// resumes reads past them again.
[[nodiscard]] std::unique_ptr<Source> ReadStream(InputFile input, const SourceContext& context);

}  // namespace tailrace
