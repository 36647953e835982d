library_sources += files(
  'column_type.cpp',
  'data_file.cpp',
  'event_time.cpp',
  'file_writers.cpp',
  'folder_names.cpp',
  'lake_sink.cpp',
  'placement.cpp',
  'settings.cpp',
  'spool.cpp',
  'staging.cpp',
  'table.cpp',
  'vector.cpp',
)

parquet = dependency('parquet', include_type: 'system', required: false)
if not parquet.found() and get_option('pyarrow') != ''
  # The wheel's libraries have only their versioned names.
  arrow_folder = get_option('pyarrow')
  found = run_command(
    'find',
    arrow_folder,
    ['-name', 'libarrow.so.*', '-o', '-name', 'libparquet.so.*'],
    check: true,
  )
  parquet = declare_dependency(
    compile_args: ['-isystem', arrow_folder / 'include'],
    link_args: [found.stdout().strip().split('\n'), '-Wl,-rpath,' + arrow_folder],
  )
endif
parquet_sources = files('parquet.cpp')
