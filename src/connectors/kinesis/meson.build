kinesis_sources = files(
  'answers.cpp',
  'api.cpp',
  'backlog.cpp',
  'credentials.cpp',
  'http_client.cpp',
  'kinesis_sink.cpp',
  'sender.cpp',
  'settings.cpp',
  'shard_map.cpp',
  'slots.cpp',
)
