google_benchmark = dependency('benchmark', include_type: 'system')

executable(
  'generate_feed',
  files(
    'feed/debezium.cpp',
    'feed/formats.cpp',
    'feed/history.cpp',
    'feed/main.cpp',
    'feed/table.cpp',
    'feed/values.cpp',
  ),
  include_directories: root_include,
  dependencies: [cli11, fmt],
  build_by_default: false,
)

executable(
  'parse_baseline',
  files('parse_baseline.cpp'),
  dependencies: [fmt, simdjson],
  build_by_default: false,
)

subdir('kernels')
