#include <dlfcn.h>

#include "base/fail.h"
#include "connectors/connectors.h"

namespace tailrace {
namespace {

// The program's run path says where modules are. One stays loaded for good.
template <typename Type>
std::unique_ptr<Type> Make(std::string_view module, const char* factory) {
  void* handle = ::dlopen(fmt::format("tailrace-{}.so", module).c_str(), RTLD_NOW);
  void* address = handle == nullptr ? nullptr : ::dlsym(handle, factory);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the text for each thread.
  if (address == nullptr) Fail("cannot load the {} connector: {}", module, ::dlerror());
  return std::unique_ptr<Type>(reinterpret_cast<Type* (*)()>(address)());
}

}  // namespace

const SourceKind kKafkaSource = {
    "kafka", "Reads Kafka topics as a member of a consumer group. See [Kafka](kafka.md).",
    [] { return Make<SourceType>("kafka", "TailraceMakeSource"); }};

const SourceKind kPostgresSource = {
    "postgres",
    "Reads a publication: a snapshot of each table, and then its changes. See "
    "[PostgreSQL](postgres.md).",
    [] { return Make<SourceType>("postgres", "TailraceMakeSource"); }};

const SinkKind kKafkaSink = {
    "kafka", "Writes to Kafka topics, in order for each key. See [Kafka](kafka.md).",
    [] { return Make<SinkType>("kafka", "TailraceMakeSink"); }};

const SinkKind kKinesisSink = {
    "kinesis",
    "Writes to AWS Kinesis Data Streams or Yandex Data Streams. See [Kinesis](kinesis.md).",
    [] { return Make<SinkType>("kinesis", "TailraceMakeSink"); }};

}  // namespace tailrace
