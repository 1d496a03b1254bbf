import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.reader.StreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;

/** Lines of under 1 MB as bytes, which spares Flink the decoding and the serialising of strings. */
final class ByteLines implements StreamFormat<byte[]> {
  @Override public TypeInformation<byte[]> getProducedType() {
    return PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO;
  }

  @Override public boolean isSplittable() { return true; }

  @Override public Reader<byte[]> restoreReader(Configuration settings, FSDataInputStream file, long at, long size, long end) {
    throw new UnsupportedOperationException("the benchmark has no failures");
  }

  /** A split has the lines that begin after its first byte, up to and at its end. */
  @Override public Reader<byte[]> createReader(Configuration settings, FSDataInputStream file, long size, long splitEnd)
      throws IOException {
    long splitStart = file.getPos();
    Reader<byte[]> lines = new Reader<>() {
      final byte[] buffer = new byte[1 << 20];
      long position = splitStart;
      int start;
      int filled;

      @Override public byte[] read() throws IOException {
        while (position <= splitEnd) {
          for (int end = start; end < filled; end++) {
            if (buffer[end] != '\n') continue;
            byte[] line = Arrays.copyOfRange(buffer, start, end);
            start = end + 1;
            position += line.length + 1;
            return line;
          }
          System.arraycopy(buffer, start, buffer, 0, filled -= start);
          start = 0;
          int count = file.read(buffer, filled, buffer.length - filled);
          if (count <= 0) return null;
          filled += count;
        }
        return null;
      }

      @Override public void close() throws IOException { file.close(); }
    };
    if (splitStart > 0) lines.read();
    return lines;
  }
}
