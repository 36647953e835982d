library_sources += files('body.cpp', 'endpoint.cpp', 'http_source.cpp', 'inbox.cpp')
