library_sources += files('modules.cpp')
subdir('http')
subdir('kafka')
subdir('kinesis')
subdir('postgres')

module_folder = get_option('libdir') / 'tailrace'
modules = {}
foreach name, parts : {
  'kafka': [kafka_sources, rdkafka],
  'kinesis': [kinesis_sources, curl],
  'postgres': [postgres_sources, libpq],
}
  modules += {
    name: shared_module(
      'tailrace-' + name,
      parts[0],
      name_prefix: '',
      include_directories: [source_include, root_include],
      dependencies: [parts[1], libraries],
      install: true,
      install_dir: module_folder,
    ),
  }
endforeach
module_build_folder = meson.current_build_dir()
