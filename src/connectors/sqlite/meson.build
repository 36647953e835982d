sqlite_sources = files('database.cpp', 'handle.cpp', 'values.cpp')
