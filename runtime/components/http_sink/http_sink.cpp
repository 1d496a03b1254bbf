#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "runtime/components/http_sink/http_client.hpp"
#include "runtime/components/publishing/destination.hpp"
#include "runtime/components/publishing/row_format.hpp"
#include "runtime/sdk/fields.hpp"
#include "runtime/tuple/hash.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite {
namespace {

// A kill repeats at most this many requests for each of `concurrency`.
constexpr size_t requests_per_batch = 16;
constexpr size_t shortest_secret = 6;

enum class Body : uint8_t { object, array, json_lines };

Body body_of(const Options& options) {
  if (options.text("format") == "jsonl") return Body::json_lines;
  return options.has("batch") ? Body::array : Body::object;
}

// Throws Error, without the value, for a header that would not stay one header.
std::vector<std::string> headers_of(const Options& options) {
  std::vector<std::string> headers;
  if (!options.has("headers")) return headers;
  for_each_member(options.value("headers"), [&](std::string_view name, Value value) {
    if (name.empty() || !std::ranges::all_of(name, [](char c) { return c > ' ' && c < '\x7f' && c != ':'; }))
      throw Error(fmt::format("{} is not the name of a header", preview(name)));
    if (!value.is(Type::text) || value.text().find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos)
      throw Error(fmt::format("the header {} must be text on one line", name));
    headers.push_back(fmt::format("{}: {}", name, value.text()));
  });
  return headers;
}

std::vector<long> reject_statuses_of(const Options& options) {
  const Value list = options.value("reject_on");
  const auto refuse = [] { return Error("write a list of statuses from 400 to 599, like [400, 422]"); };
  if (!list.is(Type::list)) throw refuse();
  std::vector<long> statuses;
  for (const Value status : list.items()) {
    if (!status.is(Type::integer) || status.integer() < 400 || status.integer() > 599) throw refuse();
    statuses.push_back(status.integer());
  }
  return statuses;
}

HttpClient::Settings settings_of(const Options& options) {
  std::vector<std::string> headers = headers_of(options);
  if (std::ranges::none_of(headers, [](const auto& header) { return boost::istarts_with(header, "content-type:"); }))
    headers.push_back(
        fmt::format("Content-Type: application/{}", body_of(options) == Body::json_lines ? "x-ndjson" : "json"));
  return {.url = options.text("url"),
          .method = options.text("method"),
          .headers = std::move(headers),
          .ca_file = options.has("ca_file") ? options.text("ca_file") : "",
          .timeout = options.duration("timeout")};
}

// What a server might quote back: the last word of each header, and the URL's path and query.
std::vector<std::string> secrets_of(const Options& options) {
  std::vector<std::string> secrets;
  for (const std::string& header : headers_of(options)) secrets.push_back(header.substr(header.rfind(' ') + 1));
  const std::string url = options.text("url");
  if (const size_t path = url.find('/', url.find("//") + 2); path != std::string::npos)
    secrets.push_back(url.substr(path));
  std::erase_if(secrets, [](const std::string& secret) { return secret.size() < shortest_secret; });
  return secrets;
}

class HttpSink final : public Destination {
 public:
  explicit HttpSink(const TaskInfo& task)
      : client_(settings_of(task.options)),
        json_(task.inputs),
        body_kind_(body_of(task.options)),
        rows_per_request_(task.options.has("batch") ? task.options.integer("batch") : 1),
        concurrency_(task.options.integer("concurrency")),
        reject_statuses_(reject_statuses_of(task.options)),
        secrets_(secrets_of(task.options)),
        sink_id_(hash_bytes(task.component, hash_bytes(task.run_id))) {}

  Traits traits() const override { return {.batch_rows = rows_per_request_ * concurrency_ * requests_per_batch}; }

  void publish(Batch& batch) override {
    if (batch.id() != current_) begin(batch);
    std::optional<HttpClient::Answer> trouble;
    for (;;) {
      while (!trouble && !unsent_.empty() && client_.in_flight() < concurrency_) send_next(batch);
      if (client_.in_flight() == 0) break;
      const HttpClient::Answer answer = client_.next_answer([&] { encode_next(batch); });
      if (!settle(answer) && (!trouble || answer.retry_after > trouble->retry_after)) trouble = answer;
    }
    if (trouble) throw outage(*trouble, batch);
    for (const auto& [row, error] : rejected_) batch.reject(batch.rows()[row], error);
  }

 private:
  void begin(const Batch& batch) {
    current_ = batch.id();
    rejected_.clear();
    encoded_ = {};
    for (size_t first = 0; first < batch.rows().size(); first += rows_per_request_)
      unsent_[first] = std::min(rows_per_request_, batch.rows().size() - first);
  }

  // Makes body_ that of the first unsent request, so that it can be ready before the server is.
  void encode_next(const Batch& batch) {
    if (unsent_.empty()) return;
    const std::pair<size_t, size_t> request = *unsent_.begin();
    if (std::exchange(encoded_, request) == request) return;
    const auto [first, count] = request;
    body_.clear();
    for (size_t i = 0; i < count; ++i) {
      if (body_kind_ == Body::array) body_.put(i == 0 ? '[' : ',');
      const Row& row = batch.rows()[first + i];
      json_.append(body_, row.stream, row.values);
      if (body_kind_ == Body::json_lines) body_.put('\n');
    }
    if (body_kind_ == Body::array) body_.put(']');
  }

  void send_next(const Batch& batch) {
    encode_next(batch);
    const auto [first, count] = *sent_.insert(unsent_.extract(unsent_.begin())).position;
    const BatchId id = batch.id();
    client_.start(first, body_.view(),
                  fmt::format("Idempotency-Key: {:016x}-{}-{}-{}-{}-{}", sink_id_, id.writer, number_of(id.checkpoint),
                              id.part, first, count));
  }

  // False if the request has to be made again.
  bool settle(const HttpClient::Answer& answer) {
    const size_t first = answer.request;
    const size_t count = sent_.extract(first).mapped();
    if (answer.status >= 200 && answer.status < 300) return true;
    if (std::ranges::find(reject_statuses_, answer.status) == reject_statuses_.end()) {
      unsent_[first] = count;
      return false;
    }
    if (count == 1) {
      std::string text = answer.text;
      for (const std::string& secret : secrets_) boost::replace_all(text, secret, "***");
      rejected_[first] = fmt::format("{} answered {}: {}", client_.server(), answer.status, preview(text));
    } else {
      unsent_[first] = count / 2;
      unsent_[first + count / 2] = count - count / 2;
    }
    return true;
  }

  Unavailable outage(const HttpClient::Answer& answer, const Batch& batch) const {
    if (answer.status == 0) return Unavailable(fmt::format("no answer from {}: {}", client_.server(), answer.text));
    std::string why = fmt::format("{} answered {} to {}", client_.server(), answer.status,
                                  preview(Value::of_list(batch.rows()[answer.request].values)));
    if (answer.retry_after > Duration::zero()) why += ", and asked to wait " + format_duration(answer.retry_after);
    return Unavailable(why, answer.retry_after);
  }

  HttpClient client_;
  const JsonRows json_;
  const Body body_kind_;
  const size_t rows_per_request_;
  const size_t concurrency_;
  const std::vector<long> reject_statuses_;
  const std::vector<std::string> secrets_;
  const uint64_t sink_id_;
  Buffer body_;
  std::pair<size_t, size_t> encoded_;  // the request that body_ is for

  // These last through an outage, so that what the server has taken is not sent again.
  std::optional<BatchId> current_;
  std::map<size_t, size_t> unsent_;  // for each request, its first row and how many it has
  std::map<size_t, size_t> sent_;
  std::map<size_t, std::string> rejected_;  // by row
};

Shape describe_http_sink(const Proposal& proposal) {
  const Options& options = proposal.options;
  if (const std::string url = options.text("url");
      !boost::istarts_with(url, "http://") && !boost::istarts_with(url, "https://"))
    proposal.mistake("url", "the url must start with http:// or https://");
  if (options.has("ca_file") && !exists(options.path("ca_file")))
    proposal.mistake("ca_file", fmt::format("there is no file {}", options.text("ca_file")));
  check_option(proposal, "headers", [&] { headers_of(options); });
  check_option(proposal, "reject_on", [&] { reject_statuses_of(options); });
  return {.role = Role::committing_bolt,
          .inexact_reason = "a kill or a timeout can repeat a request, with the same Idempotency-Key"};
}

const Registration registration({
    .name = "http",
    .section = Section::bolts,
    .summary = "Sends each tuple as JSON to a URL, with an idempotency key",
    .options =
        {{.name = "url", .kind = OptionKind::text, .help = "Where to send, over http or https", .required = true},
         {.name = "method",
          .kind = OptionKind::text,
          .help = "The requests' method",
          .default_json = R"("POST")",
          .choices = {"POST", "PUT", "PATCH"}},
         {.name = "headers", .kind = OptionKind::object, .help = "More headers, by name"},
         {.name = "batch",
          .kind = OptionKind::integer,
          .help = "Send up to this many tuples in one request",
          .minimum = 1,
          .maximum = 100'000},
         {.name = "format",
          .kind = OptionKind::text,
          .help = "json is an object, or with batch an array of them; jsonl is one object a line",
          .default_json = R"("json")",
          .choices = {"json", "jsonl"}},
         {.name = "concurrency",
          .kind = OptionKind::integer,
          .help = "Requests in flight for each task; above 1 they may arrive out of order",
          .default_json = "1",
          .minimum = 1,
          .maximum = 500},
         {.name = "timeout",
          .kind = OptionKind::duration,
          .help = "How long a request may take before it is repeated",
          .default_json = R"("30s")",
          .minimum = 0.001},
         {.name = "reject_on",
          .kind = OptionKind::any,
          .help = "The statuses that make a tuple a dead letter; any other failure is waited out",
          .default_json = "[400, 409, 413, 422]"},
         {.name = "ca_file", .kind = OptionKind::path, .help = "Certificates to trust, in PEM"}},
    .describe = describe_http_sink,
    .create = publish_to<HttpSink>,
});

}  // namespace
}  // namespace stormlite
