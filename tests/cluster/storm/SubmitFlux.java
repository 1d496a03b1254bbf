import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.storm.StormSubmitter;
import org.apache.storm.grouping.CustomStreamGrouping;
import org.apache.storm.spout.ShellSpout;
import org.apache.storm.task.ShellBolt;
import org.apache.storm.topology.BoltDeclarer;
import org.apache.storm.topology.IRichBolt;
import org.apache.storm.topology.IRichSpout;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.tuple.Fields;
import org.yaml.snakeyaml.Yaml;

/**
 * Stands in for Flux's launcher and its two shell wrappers, for the part of the format that an export uses. Every other
 * class that the file names is Storm's own.
 */
@SuppressWarnings("unchecked")
public final class SubmitFlux {
  private static final Map<String, Class<?>> WRAPPERS = Map.of(
      "org.apache.storm.flux.wrappers.spouts.FluxShellSpout", Spout.class,
      "org.apache.storm.flux.wrappers.bolts.FluxShellBolt", Bolt.class);
  private static final Map<String, Object> components = new HashMap<>();

  public static void main(String[] arguments) throws Exception {
    Map<String, Object> file = new Yaml().load(Files.readString(Path.of(arguments[0])));
    TopologyBuilder topology = new TopologyBuilder();
    Map<Object, BoltDeclarer> bolts = new HashMap<>();
    for (var each : objects(file, "components")) components.put((String) each.get("id"), make(each));
    for (var each : objects(file, "spouts"))
      topology.setSpout((String) each.get("id"), (IRichSpout) make(each), (Integer) each.get("parallelism"));
    for (var each : objects(file, "bolts"))
      bolts.put(each.get("id"),
          topology.setBolt((String) each.get("id"), (IRichBolt) make(each), (Integer) each.get("parallelism")));
    for (var each : objects(file, "streams"))
      subscribe(bolts.get(each.get("to")), (String) each.get("from"), (Map<String, Object>) each.get("grouping"));
    StormSubmitter.submitTopology(
        (String) file.get("name"), (Map<String, Object>) file.get("config"), topology.createTopology());
  }

  private static List<Map<String, Object>> objects(Map<String, Object> parent, String key) {
    return (List<Map<String, Object>>) parent.getOrDefault(key, List.of());
  }

  private static void subscribe(BoltDeclarer bolt, String from, Map<String, Object> grouping) throws Exception {
    String stream = (String) grouping.get("streamId");
    switch ((String) grouping.get("type")) {
      case "SHUFFLE" -> bolt.shuffleGrouping(from, stream);
      case "LOCAL_OR_SHUFFLE" -> bolt.localOrShuffleGrouping(from, stream);
      case "NONE" -> bolt.noneGrouping(from, stream);
      case "ALL" -> bolt.allGrouping(from, stream);
      case "GLOBAL" -> bolt.globalGrouping(from, stream);
      case "DIRECT" -> bolt.directGrouping(from, stream);
      case "FIELDS" -> bolt.fieldsGrouping(from, stream, new Fields((List<String>) grouping.get("args")));
      case "CUSTOM" -> bolt.customGrouping(
          from, stream, (CustomStreamGrouping) make((Map<String, Object>) grouping.get("customClass")));
      default -> throw new IllegalArgumentException("Flux has no grouping " + grouping);
    }
  }

  private static Object make(Map<String, Object> description) throws Exception {
    String name = (String) description.get("className");
    Class<?> type = WRAPPERS.containsKey(name) ? WRAPPERS.get(name) : Class.forName(name);
    Object made = call(type.getConstructors(), type.getName(), null, description.get("constructorArgs"));
    for (var method : objects(description, "configMethods"))
      call(type.getMethods(), (String) method.get("name"), made, method.get("args"));
    return made;
  }

  /** Calls the first overload that takes the arguments. */
  private static Object call(Executable[] overloads, String name, Object target, Object given) throws Exception {
    List<Object> arguments = Objects.requireNonNullElse((List<Object>) given, List.of());
    for (Executable overload : overloads) {
      if (!overload.getName().equals(name) || overload.getParameterCount() != arguments.size()) continue;
      Object[] values = new Object[arguments.size()];
      Arrays.setAll(values, position -> convert(arguments.get(position), overload.getParameterTypes()[position]));
      try {
        return overload instanceof Method method
            ? method.invoke(target, values)
            : ((Constructor<?>) overload).newInstance(values);
      } catch (IllegalArgumentException wrongTypes) {
        // The next overload may fit. What the callee itself throws comes wrapped.
      }
    }
    throw new NoSuchMethodException(name + arguments);
  }

  private static Object convert(Object value, Class<?> wanted) {
    if (value instanceof Map<?, ?> map && map.size() == 1 && map.containsKey("ref")) return components.get(map.get("ref"));
    if (wanted == String[].class && value instanceof List<?> list) return list.toArray(new String[0]);
    if (wanted.isEnum() && value instanceof String text) return Enum.valueOf(wanted.asSubclass(Enum.class), text);
    return value;
  }

  /** What the wrappers add to Storm's shell components. */
  public interface Declarations {
    Map<String, String[]> streams();
    Map<String, Object> getComponentConfiguration();

    default void setNamedStream(String name, String[] fields) { streams().put(name, fields); }
    default void addComponentConfig(String key, Object value) { getComponentConfiguration().put(key, value); }
    default void declare(OutputFieldsDeclarer to) {
      streams().forEach((name, fields) -> to.declareStream(name, new Fields(fields)));
    }
  }

  public static final class Spout extends ShellSpout implements IRichSpout, Declarations {
    private final HashMap<String, String[]> streams = new HashMap<>();
    private final HashMap<String, Object> conf = new HashMap<>();

    public Spout(String[] command) { super(command); }
    @Override public Map<String, String[]> streams() { return streams; }
    @Override public Map<String, Object> getComponentConfiguration() { return conf; }
    @Override public void declareOutputFields(OutputFieldsDeclarer to) { declare(to); }
  }

  public static final class Bolt extends ShellBolt implements IRichBolt, Declarations {
    private final HashMap<String, String[]> streams = new HashMap<>();
    private final HashMap<String, Object> conf = new HashMap<>();

    public Bolt(String[] command) { super(command); }
    @Override public Map<String, String[]> streams() { return streams; }
    @Override public Map<String, Object> getComponentConfiguration() { return conf; }
    @Override public void declareOutputFields(OutputFieldsDeclarer to) { declare(to); }
  }
}
