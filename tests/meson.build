gtest = [dependency('gtest_main', include_type: 'system'), dependency('gmock', include_type: 'system')]

subdir('fuzz')
subdir('kernels')
subdir('unit')
