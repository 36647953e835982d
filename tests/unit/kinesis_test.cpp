#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <string>
#include <thread>

#include "base/file.h"
#include "connectors/kinesis/http_client.h"
#include "connectors/kinesis/shard_map.h"

namespace tailrace::kinesis {
namespace {

// Sends the request to a port of this process, and returns the bytes that arrived.
std::string Capture(HttpRequest request) {
  const File listener(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  const int descriptor = listener.descriptor();
  if (descriptor < 0 || ::bind(descriptor, generic, size) != 0 || ::listen(descriptor, 1) != 0 ||
      ::getsockname(descriptor, generic, &size) != 0) {
    return "cannot listen";
  }
  request.url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  ::setenv("no_proxy", "*", 1);

  std::string received;
  std::thread server([&, end = "\r\n\r\n" + request.body] {
    const File connection(::accept(descriptor, nullptr, nullptr));
    char byte = 0;
    while (connection.is_open() && !received.ends_with(end) &&
           ::read(connection.descriptor(), &byte, 1) == 1) {
      received += byte;
    }
  });
  std::ignore = Fetch(std::move(request), {}, [] {});
  server.join();
  return received;
}

// The case post-x-www-form-urlencoded of AWS's Signature Version 4 test suite.
TEST(Kinesis, SignsAsAwsPublishes) {
  const std::string sent =
      Capture({.headers = {"Content-Type: application/x-www-form-urlencoded",
                           "Host: example.amazonaws.com", "X-Amz-Date: 20150830T123600Z"},
               .body = "Param1=value1",
               .scope = "us-east-1:service",
               .credentials = {"AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"}});
  EXPECT_NE(
      sent.find("Authorization: AWS4-HMAC-SHA256 "
                "Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, "
                "SignedHeaders=content-type;host;x-amz-date, "
                "Signature=ff11897932ad3f4e8b18135d722051e5ac45fc38421b1da7b9d196a0fe09473a\r\n"),
      std::string::npos)
      << sent;
}

ShardMap EvenShards(uint32_t count) {
  std::vector<Shard> shards;
  shards.reserve(count);
  for (uint32_t i = 0; i < count; ++i) {
    // Rounded up, where HashKeyOf rounds down.
    shards.push_back({.id = std::to_string(i), .first = (~HashKey{0} / count + 1) * i});
  }
  return ShardMap(std::move(shards));
}

TEST(Kinesis, ANumberGoesToItsRemainder) {
  for (const uint32_t count : {1, 2, 3, 7, 64, 1000}) {
    const ShardMap shards = EvenShards(count);
    for (uint32_t step = 0; step < 3000; ++step) {
      for (const uint32_t number : {step, 0x7fff'ffff - step}) {
        ASSERT_EQ(shards.IndexOf(HashKeyOf(number, count)), number % count);
      }
    }
  }
}

TEST(Kinesis, SplitsShareTheNumbersEvenly) {
  const ShardMap quartered = EvenShards(12);
  std::array<int, 12> numbers = {};
  for (uint32_t number = 0; number < 60; ++number) {
    ++numbers.at(quartered.IndexOf(HashKeyOf(number, 3)));
  }
  for (const int count : numbers) EXPECT_EQ(count, 5);
}

}  // namespace
}  // namespace tailrace::kinesis
