import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.reader.SimpleStreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;

/** Lines of under 1 MB as bytes, which spares Flink the decoding and the serialising of strings. */
final class ByteLines extends SimpleStreamFormat<byte[]> {
  @Override public TypeInformation<byte[]> getProducedType() {
    return PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
  }

  @Override public Reader<byte[]> createReader(Configuration settings, FSDataInputStream file) {
    return new Reader<>() {
      final byte[] buffer = new byte[1 << 20];
      int start;
      int filled;

      @Override public byte[] read() throws IOException {
        while (true) {
          for (int end = start; end < filled; end++) {
            if (buffer[end] != '\n') continue;
            byte[] line = Arrays.copyOfRange(buffer, start, end);
            start = end + 1;
            return line;
          }
          System.arraycopy(buffer, start, buffer, 0, filled -= start);
          start = 0;
          int count = file.read(buffer, filled, buffer.length - filled);
          if (count <= 0) return null;
          filled += count;
        }
      }

      @Override public void close() throws IOException { file.close(); }
    };
  }
}
