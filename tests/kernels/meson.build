kernel_test = executable(
  'kernel_test',
  files(
    'copy_test.cpp',
    'digest_test.cpp',
    'hmac_test.cpp',
    'json_test.cpp',
    'predicate_test.cpp',
    'quoting_test.cpp',
    'shard_test.cpp',
  ),
  dependencies: [kernels, gtest, crypto, simdjson, xxhash, zlib],
)
test('kernels', kernel_test, suite: 'unit')
