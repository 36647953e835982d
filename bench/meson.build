google_benchmark = dependency('benchmark', include_type: 'system')

subdir('kernels')
