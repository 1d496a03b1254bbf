#pragma once

#include <functional>
#include <memory>

#include "runtime/sdk/types.hpp"

namespace stormlite {

// Sends requests to one URL, several at a time, over connections that it keeps open. It follows no redirect.
class HttpClient {
 public:
  struct Settings {
    std::string url;
    std::string method;
    std::vector<std::string> headers;  // "Name: value"
    std::string ca_file;               // empty: the system's certificates
    Duration timeout{};
  };

  struct Answer {
    size_t request = 0;  // the number given to start()
    long status = 0;     // 0 if there was no answer
    std::string text;    // the start of the body, or why there was no answer
    Duration retry_after{};
  };

  // Throws Error if the URL is malformed.
  explicit HttpClient(Settings settings);
  ~HttpClient();

  // The host and port: the rest of a URL may be secret.
  const std::string& server() const;
  size_t in_flight() const;

  void start(size_t request, std::string_view body, const std::string& extra_header);
  // Waits for any request in flight to end. If it has to wait, it calls `meanwhile` first.
  Answer next_answer(const std::function<void()>& meanwhile);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stormlite
