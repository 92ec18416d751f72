#pragma once

#include "readers/remote/remote_files.h"

namespace trainrules::s3 {

// Serves "s3://BUCKET/KEY". It asks nothing of a bucket that the user has not named.
RemoteFiles& Files();

}  // namespace trainrules::s3
