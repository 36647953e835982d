#include "connectors/kinesis/credentials.h"

#include <re2/re2.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "base/names.h"
#include "connectors/kinesis/answers.h"
#include "model/instant.h"

namespace tailrace::kinesis {
namespace {

using std::chrono::seconds;

constexpr seconds kFileLifetime{60};
constexpr seconds kRenewalPause{10};
constexpr seconds kExchangeTime{10};  // No record moves meanwhile.

Credentials ReadProfile(const std::filesystem::path& path, std::string_view profile) {
  static const RE2 kSection(R"(\x{FEFF}?\s*\[\s*(?:profile\s+)?(.*?)\s*\].*)");
  static const RE2 kEntry(R"(\s*(\w+)\s*[=:]\s*(\S*).*)");
  Credentials found;
  std::ifstream file(path);
  std::string section;
  std::string name;
  std::string value;
  for (std::string line; std::getline(file, line);) {
    if (RE2::FullMatch(line, kSection, &section) || section != profile) continue;
    if (!RE2::FullMatch(line, kEntry, &name, &value)) continue;
    if (EqualIgnoringCase(name, "aws_access_key_id")) found.key_id = value;
    if (EqualIgnoringCase(name, "aws_secret_access_key")) found.secret = value;
    if (EqualIgnoringCase(name, "aws_session_token")) found.token = value;
  }
  return found;
}

std::string ReadToken(const std::filesystem::path& path) {
  std::string token;
  if (std::ifstream(path) >> token) return token;
  Fail("cannot read a token from {}, which AWS_WEB_IDENTITY_TOKEN_FILE names",
       Quoted(path.string()));
}

// What STS puts in the elements that matter here never needs an XML escape.
std::string Element(const std::string& xml, std::string_view name) {
  std::string text;
  RE2::PartialMatch(xml, fmt::format(R"(<{}>\s*([^<\s]*))", name), &text);
  return text;
}

[[noreturn]] void FailExchange(const HttpResponse& response) {
  if (response.untrusted) Fail("cannot verify the certificate of STS. Check AWS_CA_BUNDLE");
  if (response.status == 0) Fail<Outage>("STS does not answer: {}", response.failure);
  const std::string code = ErrorName(Element(response.body, "Code"), response.status);
  // An expired token's file is about to be replaced.
  if (IsPassing(response.status) || code == "Throttling" || code == "IDPCommunicationError" ||
      code.starts_with("ExpiredToken")) {
    Fail<Outage>("STS answers {}", code);
  }
  Fail(
      "STS gave no credentials for the web-identity token ({}). Check AWS_ROLE_ARN, the role's "
      "trust policy and sts_endpoint",
      code);
}

}  // namespace

CredentialSource::CredentialSource(const Settings& settings, const Monitor& monitor)
    : settings_(settings), monitor_(monitor) {
  if (!settings.credentials.key_id.empty()) {
    origin_ = "the pipeline";
    Adopt(settings.credentials);
  } else if (!settings.profile.empty() || !settings.credentials_file.empty()) {
    ChooseSharedFile(true);
  } else if (const std::string key_id = Variable("AWS_ACCESS_KEY_ID"); !key_id.empty()) {
    origin_ = "the environment";
    Adopt({key_id, Variable("AWS_SECRET_ACCESS_KEY"), Variable("AWS_SESSION_TOKEN")});
  } else if (file_ = Variable("AWS_WEB_IDENTITY_TOKEN_FILE"); !file_.empty()) {
    if (Variable("AWS_ROLE_ARN").empty()) Fail("AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
    kind_ = Kind::kWebIdentity;
    origin_ = "the web-identity token";
    renew_at_ = expires_at_ = Clock::now();
  } else {
    ChooseSharedFile(false);
  }
}

void CredentialSource::ChooseSharedFile(bool only_choice) {
  kind_ = Kind::kSharedFile;
  file_ = settings_.credentials_file;
  if (file_.empty()) {
    file_ = Variable("AWS_SHARED_CREDENTIALS_FILE", Variable("HOME") + "/.aws/credentials");
  }
  profile_ = settings_.profile.empty() ? Variable("AWS_PROFILE", "default") : settings_.profile;
  origin_ = fmt::format("profile {} of {}", Quoted(profile_), Quoted(file_.string()));
  if (ReadSharedFile()) return;
  if (only_choice) Fail("found no aws_access_key_id and aws_secret_access_key in {}", origin_);
  Fail(
      "found no credentials. It looked at access_key_id in the pipeline, AWS_ACCESS_KEY_ID, "
      "AWS_WEB_IDENTITY_TOKEN_FILE, and {}. It never asks an instance metadata service",
      origin_);
}

Credentials CredentialSource::Get(const Interrupt& interrupt) {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < std::min(renew_at_, expires_at_)) return current_;
  try {
    Renew(interrupt);
  } catch (const Error& error) {
    if (Clock::now() >= expires_at_) throw;
    monitor_.Warn(fmt::format("{} goes on with its credentials, and cannot renew them: {}",
                              kService, error.what()));
    renew_at_ = Clock::now() + kRenewalPause;
  }
  return current_;
}

bool CredentialSource::Expire(const Credentials& used) {
  const std::scoped_lock lock(mutex_);
  if (kind_ == Kind::kFixed) return false;
  if (used == current_) expires_at_ = Clock::now();
  return true;
}

bool CredentialSource::Replaced(const Credentials& used) {
  const std::scoped_lock lock(mutex_);
  if (kind_ == Kind::kSharedFile) std::ignore = ReadSharedFile();
  return used != current_;
}

void CredentialSource::Renew(const Interrupt& interrupt) {
  if (kind_ == Kind::kWebIdentity) {
    AssumeRole(interrupt);
  } else if (!ReadSharedFile()) {
    // It had some at the start, so it may be half written.
    Fail<Outage>("{} has no credentials now", origin_);
  }
}

void CredentialSource::AssumeRole(const Interrupt& interrupt) {
  HttpOptions options = settings_.http();
  options.timeout = std::min(options.timeout, kExchangeTime);
  const HttpResponse response =
      Fetch({.url = settings_.sts_endpoint,
             .body = fmt::format("Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn={}"
                                 "&RoleSessionName={}&WebIdentityToken={}",
                                 UrlEncoded(Variable("AWS_ROLE_ARN")),
                                 UrlEncoded(Variable("AWS_ROLE_SESSION_NAME", "tailrace")),
                                 UrlEncoded(ReadToken(file_)))},
            options, interrupt);
  const std::string& xml = response.body;
  const std::string expiration = Element(xml, "Expiration");
  std::string_view text = expiration;
  const std::optional<Instant> end = Instant::Consume(text);
  if (response.status != 200 || !end) FailExchange(response);
  Adopt(
      {Element(xml, "AccessKeyId"), Element(xml, "SecretAccessKey"), Element(xml, "SessionToken")});

  const auto now = std::chrono::floor<seconds>(std::chrono::system_clock::now().time_since_epoch());
  const seconds life = std::clamp(seconds(end->seconds) - now, seconds(2), seconds(12 * 3600));
  renew_at_ = Clock::now() + life / 2;
  expires_at_ = Clock::now() + life;
}

bool CredentialSource::ReadSharedFile() {
  Credentials found = ReadProfile(file_, profile_);
  if (found.key_id.empty() || found.secret.empty()) return false;
  Adopt(std::move(found));
  renew_at_ = Clock::now() + kFileLifetime;
  expires_at_ = Clock::time_point::max();
  return true;
}

void CredentialSource::Adopt(Credentials credentials) {
  if (credentials.key_id.empty() || credentials.secret.empty()) {
    Fail("the credentials from {} lack the key ID or the secret key", origin_);
  }
  // They go into headers.
  if (!RE2::FullMatch(credentials.key_id + credentials.secret + credentials.token, "[!-~]*")) {
    Fail("the credentials from {} hold a space, a line break or a character outside ASCII",
         origin_);
  }
  current_ = std::move(credentials);
}

}  // namespace tailrace::kinesis
