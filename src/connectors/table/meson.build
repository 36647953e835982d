library_sources += files('keeper.cpp', 'routes.cpp', 'sink.cpp', 'sink_type.cpp')
