kernels_library = static_library(
  'kernels',
  files(
    'copy.cpp',
    'digest.cpp',
    'hmac.cpp',
    'hmac_lanes.cpp',
    'hmac_openssl.cpp',
    'hmac_sha_ni.cpp',
    'json.cpp',
    'json_utf8.cpp',
    'marks.cpp',
    'md5.cpp',
    'murmur2.cpp',
    'predicate.cpp',
    'quoting.cpp',
    'shape_match.cpp',
    'shape_trie.cpp',
    'shard.cpp',
  ),
  include_directories: root_include,
  dependencies: [highway, crypto, simdjson, xxhash, zlib],
)
kernels = declare_dependency(
  link_with: kernels_library,
  include_directories: root_include,
  dependencies: highway,
)
