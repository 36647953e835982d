kernels_library = static_library(
  'kernels',
  [],
  include_directories: root_include,
  dependencies: [highway, crypto, xxhash, zlib],
)
kernels = declare_dependency(
  link_with: kernels_library,
  include_directories: root_include,
  dependencies: highway,
)
