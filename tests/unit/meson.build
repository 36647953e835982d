unit_test = executable(
  'unit_test',
  files('cpus_test.cpp', 'kinesis_test.cpp', 'number_test.cpp', 'predicate_test.cpp', 'prediction_test.cpp'),
  objects: modules['kinesis'].extract_all_objects(recursive: false),
  dependencies: [tailrace, curl, gtest],
)
test('library', unit_test, suite: 'unit', timeout: 120)
