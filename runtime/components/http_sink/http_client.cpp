#include "runtime/components/http_sink/http_client.hpp"

#include <algorithm>
#include <array>
#include <list>

#include <curl/curl.h>

#include "runtime/components/publishing/client_library.hpp"

// The header makes these macros, which only count their arguments.
#undef curl_easy_getinfo
#undef curl_easy_setopt

namespace stormlite {
namespace {

constexpr size_t kept_body_bytes = 2048;
constexpr int longest_poll_ms = 1000;
constexpr curl_off_t longest_retry_after_s = 24 * 60 * 60;

struct Libcurl : ClientLibrary {
  Libcurl() : ClientLibrary("libcurl.so.4", "libcurl4") { curl_global_init(CURL_GLOBAL_DEFAULT); }
  STORMLITE_IMPORT(curl_easy_cleanup);
  STORMLITE_IMPORT(curl_easy_getinfo);
  STORMLITE_IMPORT(curl_easy_init);
  STORMLITE_IMPORT(curl_easy_setopt);
  STORMLITE_IMPORT(curl_easy_strerror);
  STORMLITE_IMPORT(curl_free);
  STORMLITE_IMPORT(curl_global_init);
  STORMLITE_IMPORT(curl_multi_add_handle);
  STORMLITE_IMPORT(curl_multi_cleanup);
  STORMLITE_IMPORT(curl_multi_info_read);
  STORMLITE_IMPORT(curl_multi_init);
  STORMLITE_IMPORT(curl_multi_perform);
  STORMLITE_IMPORT(curl_multi_poll);
  STORMLITE_IMPORT(curl_multi_remove_handle);
  STORMLITE_IMPORT(curl_slist_append);
  STORMLITE_IMPORT(curl_slist_free_all);
  STORMLITE_IMPORT(curl_url);
  STORMLITE_IMPORT(curl_url_cleanup);
  STORMLITE_IMPORT(curl_url_get);
  STORMLITE_IMPORT(curl_url_set);
};

const Libcurl& curl() {
  static const Libcurl library;
  return library;
}

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

std::string host_and_port(const std::string& url) {
  const Owned<CURLU> parsed(curl().curl_url(), curl().curl_url_cleanup);
  if (curl().curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK)
    throw Error("the url is malformed; write it like https://HOST/PATH, with %XX for special characters");
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl().curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const Owned<void> owner(text, curl().curl_free);
    return std::string(text);
  };
  return part(CURLUPART_HOST) + ':' + part(CURLUPART_PORT);
}

size_t keep_start_of_body(char* data, size_t /*one*/, size_t size, void* text) {
  auto& kept = *static_cast<std::string*>(text);
  kept.append(data, std::min(size, kept_body_bytes - kept.size()));
  return size;
}

struct Transfer {
  explicit Transfer(const HttpClient::Settings& settings) {
    set(CURLOPT_URL, settings.url.c_str());
    set(CURLOPT_CUSTOMREQUEST, settings.method.c_str());
    set(CURLOPT_USERAGENT, "stormlite");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(settings.timeout).count()));
    set(CURLOPT_WRITEFUNCTION, keep_start_of_body);
    set(CURLOPT_WRITEDATA, &answer.text);
    set(CURLOPT_ERRORBUFFER, error.data());
    if (!settings.ca_file.empty()) set(CURLOPT_CAINFO, settings.ca_file.c_str());
  }

  void set(CURLoption option, auto value) const {
    if (const CURLcode result = curl().curl_easy_setopt(handle.get(), option, value); result != CURLE_OK)
      throw Fatal(fmt::format("libcurl: {}", curl().curl_easy_strerror(result)));
  }
  void add_header(const std::string& header) {
    headers.reset(curl().curl_slist_append(headers.release(), header.c_str()));
  }

  std::string body;
  HttpClient::Answer answer;
  std::array<char, CURL_ERROR_SIZE> error{};
  Owned<curl_slist> headers{nullptr, curl().curl_slist_free_all};
  Owned<CURL> handle{curl().curl_easy_init(), curl().curl_easy_cleanup};
};

}  // namespace

struct HttpClient::State {
  Settings settings;
  std::string server = host_and_port(settings.url);
  Owned<CURLM> multi{curl().curl_multi_init(), [](CURLM* handle) { curl().curl_multi_cleanup(handle); }};
  std::list<Transfer> busy;
  std::list<Transfer> idle;
};

HttpClient::HttpClient(Settings settings) : state_(new State{std::move(settings)}) {}
HttpClient::~HttpClient() = default;

const std::string& HttpClient::server() const { return state_->server; }
size_t HttpClient::in_flight() const { return state_->busy.size(); }

void HttpClient::start(size_t request, std::string_view body, const std::string& extra_header) {
  if (state_->idle.empty()) state_->idle.emplace_back(state_->settings);
  state_->busy.splice(state_->busy.end(), state_->idle, state_->idle.begin());
  Transfer& transfer = state_->busy.back();
  transfer.answer = {.request = request};
  transfer.body = body;
  transfer.headers.reset();
  for (const std::string& header : state_->settings.headers) transfer.add_header(header);
  transfer.add_header(extra_header);
  transfer.add_header("Expect:");  // waiting for "100 Continue" costs a round trip, or a second
  transfer.set(CURLOPT_HTTPHEADER, transfer.headers.get());
  transfer.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(transfer.body.size()));
  transfer.set(CURLOPT_POSTFIELDS, transfer.body.data());
  if (curl().curl_multi_add_handle(state_->multi.get(), transfer.handle.get()) != CURLM_OK)
    throw Fatal("libcurl cannot start a request");
}

HttpClient::Answer HttpClient::next_answer(const std::function<void()>& meanwhile) {
  CURLM* multi = state_->multi.get();
  int unused = 0;
  const CURLMsg* ended = curl().curl_multi_info_read(multi, &unused);
  for (int wait_ms = 0; ended == nullptr; wait_ms = longest_poll_ms) {
    if ((wait_ms > 0 && curl().curl_multi_poll(multi, nullptr, 0, wait_ms, nullptr) != CURLM_OK) ||
        curl().curl_multi_perform(multi, &unused) != CURLM_OK)
      throw Fatal("libcurl cannot go on with its requests");
    ended = curl().curl_multi_info_read(multi, &unused);
    if (ended == nullptr && wait_ms == 0) meanwhile();
  }
  CURL* handle = ended->easy_handle;
  const auto transfer = std::ranges::find(state_->busy, handle, [](const Transfer& each) { return each.handle.get(); });
  Answer answer = transfer->answer;
  if (ended->data.result == CURLE_OK) {
    curl_off_t seconds = 0;
    curl().curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &answer.status);
    curl().curl_easy_getinfo(handle, CURLINFO_RETRY_AFTER, &seconds);
    answer.retry_after = std::chrono::seconds(std::clamp(seconds, curl_off_t{0}, longest_retry_after_s));
  } else {
    answer.text = transfer->error[0] != '\0' ? transfer->error.data() : curl().curl_easy_strerror(ended->data.result);
  }
  curl().curl_multi_remove_handle(multi, handle);
  state_->idle.splice(state_->idle.begin(), state_->busy, transfer);
  return answer;
}

}  // namespace stormlite
