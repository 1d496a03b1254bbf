#include "runtime/storm/export/export.hpp"

#include <algorithm>

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/components/process/child_options.hpp"
#include "runtime/components/python/interpreter.hpp"
#include "runtime/components/shell/handshake.hpp"
#include "runtime/storm/export/flux_file.hpp"
#include "runtime/storm/export/kafka_properties.hpp"
#include "runtime/storm/export/settings.hpp"
#include "runtime/storm/host/host.hpp"
#include "runtime/storm/host/kafka_adapters.hpp"
#include "runtime/topology/params.hpp"
#include "runtime/tuple/json_writer.hpp"

namespace stormlite::storm {
namespace {

const std::string main_stream(default_stream);

// A Python spout is given None for its position at each start. With ack() it can keep its own.
bool needs_its_position(const WrittenComponent& spout) {
  const TaskInfo info{.component = spout.plan.name,
                      .parallelism = spout.plan.parallelism,
                      .options = spout.plan.options,
                      .topology_folder = spout.topology.file.parent_path(),
                      .hang_timeout = std::max(spout.topology.settings.hang_timeout, Settings().hang_timeout)};
  const python::Traits traits = python::Interpreter(info, true).traits();
  return traits.takes_position && !traits.hears_acks;
}

// Flux takes such an argument for a reference to another object.
bool looks_like_a_reference(const Json& value) {
  return value.is_object() && value.size() == 1 && (value.contains("ref") || value.contains("reflist"));
}

// What Storm's ShellBolt or ShellSpout would get wrong, so that a host has to stand between; empty if nothing.
std::string_view why_shell_is_hosted(const WrittenComponent& shell, const Json& conf, const Json& env) {
  const ComponentPlan& plan = shell.plan;
  if (holds_secret(shell.node)) return "it uses ${env:...}";
  if (plan.shape.tick && plan.shape.tick->count() % Duration(std::chrono::seconds(1)).count() != 0)
    return "its tick is not in whole seconds";
  if (shell::renames_fields(plan.options, plan.input_streams)) return "pystorm needs other names for its fields";
  if (env.contains("PATH")) return "it sets PATH";
  if (looks_like_a_reference(env) || std::ranges::any_of(conf, looks_like_a_reference))
    return "Flux would misread its options";
  if (!boost::all(Json{plan.options.texts("command"), env}.dump(), boost::is_from_range(' ', '~')))
    return "Java passes on only ASCII in every locale";
  for (const ComponentPlan& reader : shell.topology.components)
    for (const InputPlan& input : reader.inputs)
      if (input.grouping == Grouping::direct && &shell.topology.components[input.from] == &plan)
        return "Storm cannot read its direct emits";
  return "";
}

void collect_variables(const Node& node, std::set<std::string>& names) {
  for (const Variable& variable : node.variables) names.insert(variable.name);
  for (const Node& child : node.children) collect_variables(child, names);
}

class Exporter {
 public:
  Exporter(const Topology& topology, const Node& document, Mistakes& mistakes, const ExportOptions& options)
      : topology_(topology), document_(document), mistakes_(mistakes), options_(options), flux_(topology) {}

  Export run() && {
    flux_.config() = storm_config(topology_, document_, mistakes_);
    for (const ComponentPlan& plan : topology_.components) {
      const Node& node = *document_.find(plan.is_spout() ? "spouts" : "bolts")->find(plan.name);
      const WrittenComponent component{topology_, plan, node, mistakes_};
      try {
        result_.outcomes.push_back({plan.name, add(component)});
      } catch (const Json::exception&) {
        component.refuse("", "has an option that is not UTF-8, which Flux cannot carry; rename it");
      }
      collect_variables(node, variables_);
    }
    if (options_.dead_letter_topic) add_dead_letter_sink();
    mistakes_.throw_if_any();
    add_notes();
    result_.yaml = flux_.yaml();
    return std::move(result_);
  }

 private:
  // Returns what it has become.
  std::string add(const WrittenComponent& component) {
    const ComponentPlan& plan = component.plan;
    const std::string& type = plan.type->name;
    if (const std::string objection = objection_to_hosting(plan); type != "kafka" && !objection.empty()) {
      component.refuse("type", objection);
      return "";
    }
    for (const char* key : {"type", "parallelism", "inputs", "by"}) component.refuse_if_secret(key);
    if (!plan.is_spout()) component.refuse_if_secret("rate");  // it bounds what is pending
    check_streams(component);
    if (type == "kafka") {
      if (!first_kafka_) first_kafka_.emplace(component);
      return plan.is_spout() ? add_kafka_spout(component) : add_kafka_sink(component);
    }
    component.refuse_names_from_secrets();
    connect_inputs(plan);
    uses_files_ |= type == "shell" || type == "python" || type == "plugin";
    if (type == "shell") return add_shell(component);
    if (type == "python" && plan.is_spout() && needs_its_position(component))
      component.refuse("type",
                       "has a position that needs checkpoints, which Storm does not take; make it a stormlite.Spout "
                       "that keeps its own position in ack()");
    add_hosted(plan, type, component.portable_options(), plan.shape.streams, plan.type->section);
    return plan.shape.role == Role::spout ? "hosted; it begins again at each restart" : "hosted";
  }

  static void check_streams(const WrittenComponent& component) {
    for (const Stream& stream : component.plan.shape.streams) {
      if (stream.name.starts_with("__") || stream.name == dead_letter_stream)
        component.refuse("outputs",
                         fmt::format("has the stream {}, whose name is reserved; rename it", preview(stream.name)));
      if (stream.fields.empty())
        component.refuse("outputs", fmt::format("has no fields in the stream {}, which Flux cannot declare; give it "
                                                "one, or remove it",
                                                preview(stream.name)));
    }
  }

  void connect_inputs(const ComponentPlan& bolt) {
    for (size_t position = 0; position < bolt.inputs.size(); ++position) {
      const InputStream& stream = bolt.input_streams[position];
      FluxFile::Edge edge{stream.component, stream.name, bolt.inputs[position].grouping};
      for (const size_t field : bolt.inputs[position].key_fields) edge.fields.push_back(stream.fields[field]);
      flux_.connect(edge, bolt.name);
    }
  }

  void add_hosted(const ComponentPlan& plan, std::string_view type, const Json& options, std::vector<Stream> streams,
                  Section section) {
    Json definition{{"type", type}};
    definition.update(options);
    if (plan.inputs.size() > 1)
      for (const InputStream& input : plan.input_streams)
        definition["inputs"].push_back({{"from", input.component}, {"stream", as_literal(input.name)}});
    if (section == Section::bolts) {
      hosted_bolts_.push_back(plan.name);
      if (options_.dead_letter_topic) streams.push_back({std::string(dead_letter_stream), kafka_record_fields});
    }
    has_hosts_ = true;
    flux_.add_shell(section, plan.name, plan.parallelism, {options_.binary, "host"}, streams,
                    {{definition_key, definition.dump()}});
  }

  std::string add_shell(const WrittenComponent& shell) {
    const ComponentPlan& plan = shell.plan;
    Json conf = plan.options.has("conf") ? as_json(plan.options.value("conf")) : Json::object();
    const Json env = declared_env(plan.options);
    if (const std::string_view reason = why_shell_is_hosted(shell, conf, env); !reason.empty()) {
      add_hosted(plan, "shell", shell.portable_options(), plan.shape.streams, plan.type->section);
      return fmt::format("hosted, because {}", reason);
    }
    if (plan.shape.tick) conf["topology.tick.tuple.freq.secs"] = as_json(shell::in_seconds(*plan.shape.tick));
    flux_.add_shell(plan.type->section, plan.name, plan.parallelism, plan.options.texts("command"), plan.shape.streams,
                    conf, env);
    return plan.is_spout() ? "Storm's ShellSpout" : "Storm's ShellBolt";
  }

  // Of a Kafka component's options, those that its adapter takes.
  static Json adapter_options(const WrittenComponent& component, const std::vector<std::string>& names) {
    const Json all = component.portable_options();
    Json options = Json::object();
    for (const std::string& name : names) {
      component.refuse_if_secret(name);
      if (all.contains(name)) options[name] = all.at(name);
    }
    return options;
  }

  // The adapter gets the spout's name, so that the bolts downstream see the source that they know.
  std::string add_kafka_spout(const WrittenComponent& spout) {
    const ComponentPlan& plan = spout.plan;
    for (const char* key : {"topic", "start"}) spout.refuse_if_secret(key);
    if (std::ranges::count(plan.options.texts("topic"), options_.dead_letter_topic) > 0)
      spout.refuse("topic", "would read the dead letters again and again; give --dead-letters another topic");
    if (plan.options.has("rate"))
      spout.refuse("rate", R"(has a "rate", which Storm's spout cannot keep to; use the setting "max_pending")");
    if (plan.options.text("format") == "bytes")
      spout.refuse("format", R"(reads bytes, which multilang cannot carry; use the format "text" or "json")");
    for (const std::string& part : plan.options.texts("metadata"))
      if (std::ranges::count(kafka_spout_fields, part) == 0)
        spout.refuse("metadata", fmt::format(R"(emits "{}", which Storm's spout does not give; leave it out)", part));

    const Json options = adapter_options(spout, from_kafka_options);
    const bool as_it_is = plan.options.text("format") == "text" && plan.shape.streams[0].fields == kafka_spout_fields;
    const std::string name = as_it_is ? plan.name : flux_.new_name(plan.name + "-kafka");
    flux_.add_kafka_spout(name, plan, kafka_properties(spout, Section::spouts), topology_.settings.checkpoint_interval);
    if (as_it_is) return "Storm's KafkaSpout";
    add_hosted(plan, from_kafka_type, options, plan.shape.streams, Section::bolts);
    flux_.connect({name, main_stream, Grouping::fields, {"topic", "partition"}}, plan.name);
    return fmt::format("Storm's KafkaSpout \"{}\", then a hosted bolt that picks the fields", name);
  }

  std::string add_kafka_sink(const WrittenComponent& sink) {
    const ComponentPlan& plan = sink.plan;
    sink.refuse_if_secret("topic");
    connect_inputs(plan);
    add_hosted(plan, to_kafka_type, adapter_options(sink, to_kafka_options), {{main_stream, kafka_record_fields}},
               Section::bolts);
    const std::string name = flux_.new_name(plan.name + "-kafka");
    flux_.add_kafka_bolt(name, plan.parallelism, plan.options.text("topic"), kafka_properties(sink, Section::bolts));
    const Grouping grouping = plan.options.has("key") ? Grouping::fields : Grouping::local_or_shuffle;
    flux_.connect({plan.name, main_stream, grouping, {"key"}}, name);
    return fmt::format("a hosted bolt that encodes the record, then Storm's KafkaBolt \"{}\"", name);
  }

  void add_dead_letter_sink() {
    if (!first_kafka_)
      return mistakes_.add(document_.place, R"(--dead-letters uses the brokers of the first "kafka" spout or sink, )"
                                            "and there is none; leave it out, and they go to the workers' logs");
    if (hosted_bolts_.empty()) return;
    // What is wrong with that component's properties has been reported.
    mistakes_.throw_if_any();
    const std::string name = flux_.new_name("dead-letters");
    flux_.add_kafka_bolt(name, 1, *options_.dead_letter_topic, kafka_properties(*first_kafka_, Section::bolts));
    for (const std::string& bolt : hosted_bolts_)
      flux_.connect({bolt, std::string(dead_letter_stream), Grouping::shuffle}, name);
  }

  void add_notes() {
    std::vector<std::string>& notes = result_.notes;
    if (has_hosts_) notes.push_back(fmt::format("Each of Storm's machines needs this version of {}.", options_.binary));
    if (uses_files_) notes.emplace_back("The topology's folder goes into the jar, as resources/.");
    if (!variables_.empty())
      notes.push_back(fmt::format("The workers need these in their environment: {}.", fmt::join(variables_, ", ")));
    if (topology_.settings.ackers > 0)
      notes.emplace_back(R"(Results are at least once, and a tuple that fails is replayed without "max_attempts".)");
    if (std::ranges::any_of(topology_.components, [](const ComponentPlan& each) { return each.shape.finite; }))
      notes.emplace_back("On Storm the input never ends, so no bolt's finish() is called.");
    if (!hosted_bolts_.empty() && !options_.dead_letter_topic)
      notes.emplace_back("Dead letters go to the workers' logs; --dead-letters TOPIC keeps them in Kafka.");
  }

  const Topology& topology_;
  const Node& document_;
  Mistakes& mistakes_;
  const ExportOptions& options_;
  FluxFile flux_;
  Export result_;
  std::optional<WrittenComponent> first_kafka_;
  std::vector<std::string> hosted_bolts_;
  std::set<std::string> variables_;
  bool has_hosts_ = false;
  bool uses_files_ = false;
};

}  // namespace

Export export_to_flux(const Topology& topology, const Node& document, Mistakes& mistakes,
                      const ExportOptions& options) {
  return Exporter(topology, document, mistakes, options).run();
}

}  // namespace stormlite::storm
