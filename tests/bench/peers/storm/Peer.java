import java.io.File;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.storm.Config;
import org.apache.storm.LocalCluster;
import org.apache.storm.shade.org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServer;
import org.apache.storm.spout.SpoutOutputCollector;
import org.apache.storm.task.TopologyContext;
import org.apache.storm.topology.BasicOutputCollector;
import org.apache.storm.topology.OutputFieldsDeclarer;
import org.apache.storm.topology.TopologyBuilder;
import org.apache.storm.topology.base.BaseBasicBolt;
import org.apache.storm.topology.base.BaseRichSpout;
import org.apache.storm.tuple.Fields;
import org.apache.storm.tuple.Tuple;
import org.apache.storm.tuple.Values;

/**
 * The workloads on Storm, in one worker and with acking: Peer WORKLOAD INPUT. The input goes through twice, the first
 * time to warm the JVM up. It prints the seconds of the second pass, then its "KEY COUNT" lines.
 */
public final class Peer {
  static final Map<Integer, Map<String, long[]>> countsByTask = new ConcurrentHashMap<>();
  static final CompletableFuture<Double> seconds = new CompletableFuture<>();
  static List<?> messages;

  public static void main(String[] arguments) throws Exception {
    var results = System.out;
    System.setOut(System.err);  // where Storm logs
    var builder = new TopologyBuilder();
    builder.setSpout("source", new Source());
    if (arguments[0].equals("chain")) {
      messages = Collections.nCopies(Integer.parseInt(arguments[1]), new byte[100]);
      builder.setBolt("relay", new Identity()).localOrShuffleGrouping("source");
      builder.setBolt("sink", new Count()).localOrShuffleGrouping("relay");
    } else {
      messages = Files.readAllLines(Paths.get(arguments[1]));
      builder.setBolt("words", new Split(), 2).localOrShuffleGrouping("source");
      builder.setBolt("counts", new Count(), 2).fieldsGrouping("words", new Fields("value"));
    }
    var settings = new Config();
    settings.setMaxSpoutPending(5_000);
    settings.setMessageTimeoutSecs(20);
    settings.put(Config.TOPOLOGY_EXECUTOR_RECEIVE_BUFFER_SIZE, 131_072);  // room for the acks of all that is pending
    settings.put(Config.TOPOLOGY_PRODUCER_BATCH_SIZE, 200);
    settings.put(Config.TOPOLOGY_STATS_SAMPLE_RATE, 0.0005);
    settings.put(Config.TOPOLOGY_DISABLE_LOADAWARE_MESSAGING, true);
    startCluster().submitTopology("peer", settings, builder.createTopology());

    var report = new StringBuilder(seconds.get() + "\n");
    countsByTask.values().forEach(counts -> counts.forEach((key, count) -> report.append(key + " " + count[0] + "\n")));
    results.print(report);
    results.flush();
    Runtime.getRuntime().halt(0);
  }

  /** With a ZooKeeper of our own, because the one that LocalCluster would start listens on every address. */
  static LocalCluster startCluster() throws Exception {
    var zooKeeper = ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", 0), 100);
    zooKeeper.startup(new ZooKeeperServer(new File("zookeeper"), new File("zookeeper"), 2_000));
    return new LocalCluster.Builder()
        .withDaemonConf(Config.STORM_ZOOKEEPER_SERVERS, List.of("127.0.0.1"))
        .withDaemonConf(Config.STORM_ZOOKEEPER_PORT, zooKeeper.getLocalPort())
        .withDaemonConf(Config.STORM_LOCAL_HOSTNAME, "127.0.0.1")
        .build();
  }

  static final class Source extends BaseRichSpout {
    transient SpoutOutputCollector out;
    int emitted;
    int acked;
    long began;

    @Override public void open(Map<String, Object> settings, TopologyContext context, SpoutOutputCollector collector) {
      out = collector;
    }

    @Override public void nextTuple() {
      if (emitted < messages.size()) out.emit(new Values(messages.get(emitted)), emitted++);
    }

    @Override public void ack(Object id) {
      if (++acked < messages.size()) return;
      if (began != 0) {
        seconds.complete((System.nanoTime() - began) / 1e9);
        return;
      }
      countsByTask.values().forEach(Map::clear);
      emitted = acked = 0;
      began = System.nanoTime();
    }

    @Override public void fail(Object id) { seconds.completeExceptionally(new AssertionError("message " + id)); }
    @Override public void declareOutputFields(OutputFieldsDeclarer fields) { fields.declare(new Fields("value")); }
  }

  abstract static class Bolt extends BaseBasicBolt {
    @Override public void declareOutputFields(OutputFieldsDeclarer fields) { fields.declare(new Fields("value")); }
  }

  static final class Identity extends Bolt {
    @Override public void execute(Tuple tuple, BasicOutputCollector out) { out.emit(tuple.getValues()); }
  }

  static final class Split extends Bolt {
    @Override public void execute(Tuple tuple, BasicOutputCollector out) {
      for (String word : tuple.getString(0).split(" ")) out.emit(new Values(word));
    }
  }

  static final class Count extends Bolt {
    final HashMap<String, long[]> counts = new HashMap<>();

    @Override public void prepare(Map<String, Object> settings, TopologyContext context) {
      countsByTask.put(context.getThisTaskId(), counts);
    }

    @Override public void execute(Tuple tuple, BasicOutputCollector out) {
      counts.computeIfAbsent(tuple.getValue(0) instanceof String word ? word : "messages", key -> new long[1])[0]++;
    }
  }
}
