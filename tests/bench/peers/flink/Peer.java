import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.types.LongValue;
import org.apache.flink.util.Collector;

/**
 * The workloads on Flink, exactly once with a checkpoint every second: Peer WORKLOAD INPUT. It runs the job twice, the
 * first time to warm the JVM up, and prints the seconds from the first record to the last result, then "KEY COUNT" lines.
 */
public final class Peer {
  static final Map<String, Long> results = new ConcurrentHashMap<>();
  static final AtomicLong began = new AtomicLong();
  static volatile long ended;

  static void noteStart() {
    if (began.getPlain() == 0) began.compareAndSet(0, System.nanoTime());
  }

  static void addResult(String key, long count) {
    results.merge(key, count, Long::sum);
    ended = System.nanoTime();
  }

  public static void main(String[] arguments) throws Exception {
    for (int round = 0; round < 2; round++) {
      results.clear();
      began.set(0);
      boolean overTcp = arguments[0].equals("chain-tcp");
      var environment = StreamExecutionEnvironment.createLocalEnvironment(1, configuration(overTcp));
      switch (arguments[0]) {
        case "chain-fused", "chain-threads", "chain-tcp" -> chain(environment, Long.parseLong(arguments[1]), arguments[0]);
        case "wordcount" -> wordCount(lines(environment, arguments[1]));
        case "json" -> errorsByPath(lines(environment, arguments[1]));
        default -> throw new IllegalArgumentException(arguments[0]);
      }
      environment.execute();
    }
    var report = new StringBuilder((ended - began.get()) / 1e9 + "\n");
    results.forEach((key, count) -> report.append(key + " " + count + "\n"));
    System.out.print(report);
  }

  static Configuration configuration(boolean overTcp) {
    var settings = new Configuration();
    settings.setString("pipeline.object-reuse", "true");
    settings.setString("state.backend.type", "hashmap");
    settings.setString("execution.checkpointing.interval", "1s");
    settings.setString("execution.checkpointing.dir", Paths.get("checkpoints").toUri().toString());
    settings.setString("restart-strategy.type", "none");
    settings.setString("taskmanager.memory.segment-size", "256kb");
    settings.setString("taskmanager.memory.network.min", "256mb");
    settings.setString("taskmanager.memory.network.max", "256mb");
    settings.setString("taskmanager.numberOfTaskSlots", overTcp ? "1" : "2");
    settings.setString("minicluster.number-of-taskmanagers", overTcp ? "3" : "1");
    for (String address : new String[] {"jobmanager.bind-host", "jobmanager.rpc.address", "taskmanager.bind-host",
        "taskmanager.host", "rest.address", "rest.bind-address"}) {
      settings.setString(address, "127.0.0.1");
    }
    return settings;
  }

  /** The three steps are fused into one thread, or each has a thread, or each has a task manager. */
  static void chain(StreamExecutionEnvironment environment, long count, String layout) {
    byte[] payload = new byte[100];
    var relay = environment.fromSequence(1, count).map(n -> { noteStart(); return payload; }).map(message -> message);
    var sink = relay.flatMap(new Discard());
    if (layout.equals("chain-threads")) relay.disableChaining();
    if (layout.equals("chain-tcp")) {
      relay.slotSharingGroup("relay");
      sink.slotSharingGroup("sink");
    }
  }

  static final class Discard extends RichFlatMapFunction<byte[], Long> {
    long count;

    @Override public void flatMap(byte[] message, Collector<Long> out) { count++; }
    @Override public void close() { addResult("messages", count); }
  }

  static DataStream<byte[]> lines(StreamExecutionEnvironment environment, String path) {
    var source = FileSource.forRecordStreamFormat(new ByteLines(), new Path(path)).setFileEnumerator(Halves::new).build();
    return environment.fromSource(source, WatermarkStrategy.noWatermarks(), "lines").setParallelism(2);
  }

  static void wordCount(DataStream<byte[]> lines) {
    lines.flatMap((byte[] line, Collector<String> out) -> {
          noteStart();
          for (int start = 0, end = 0; start < line.length; start = ++end) {
            while (end < line.length && line[end] != ' ') end++;
            if (end > start) out.collect(new String(line, start, end - start, ISO_8859_1));
          }
        }, Types.STRING).setParallelism(2)
        .keyBy(word -> word, Types.STRING)
        .process(new Count()).setParallelism(2);
  }

  static final class Count extends KeyedProcessFunction<String, String, Long> {
    transient ValueState<LongValue> total;

    @Override public void open(OpenContext context) {
      total = getRuntimeContext().getState(new ValueStateDescriptor<>("total", LongValue.class));
    }

    @Override public void processElement(String word, Context context, Collector<Long> out) throws IOException {
      LongValue count = total.value();
      if (count == null) {
        total.update(new LongValue(1));
        context.timerService().registerEventTimeTimer(Long.MAX_VALUE);  // fires at the end of the input
      } else {
        count.setValue(count.getValue() + 1);
      }
    }

    @Override public void onTimer(long time, OnTimerContext context, Collector<Long> out) throws IOException {
      addResult(context.getCurrentKey(), total.value().getValue());
    }
  }

  static final JsonFactory JSON = new JsonFactory();

  /** Emits (path, milliseconds, 1) for a status of 400 or more. */
  static void parseError(byte[] line, Collector<Tuple3<String, Long, Long>> out) throws IOException {
    noteStart();
    String path = null;
    long time = 0;
    int status = 0;
    try (JsonParser parser = JSON.createParser(line)) {
      parser.nextToken();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        switch (parser.currentName()) {
          case "path" -> path = parser.nextTextValue();
          case "ts" -> time = parser.nextLongValue(0);
          case "status" -> status = parser.nextIntValue(0);
          default -> { parser.nextToken(); parser.skipChildren(); }
        }
      }
    }
    if (status >= 400) out.collect(Tuple3.of(path, time, 1L));
  }

  static void errorsByPath(DataStream<byte[]> lines) {
    lines.flatMap(Peer::parseError, Types.TUPLE(Types.STRING, Types.LONG, Types.LONG)).setParallelism(2)
        .assignTimestampsAndWatermarks(WatermarkStrategy
            .<Tuple3<String, Long, Long>>forBoundedOutOfOrderness(Duration.ofSeconds(5))
            .withTimestampAssigner((error, previous) -> error.f1))
        .keyBy(error -> error.f0, Types.STRING)
        .window(TumblingEventTimeWindows.of(Duration.ofSeconds(10)))
        .reduce((sum, error) -> Tuple3.of(sum.f0, sum.f1, sum.f2 + 1)).setParallelism(2)
        .map(sum -> { addResult(sum.f1 / 10_000 * 10_000 + sum.f0, sum.f2); return 0; }).setParallelism(2);
  }
}
