import java.util.List;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.enumerate.NonSplittingRecursiveEnumerator;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.core.fs.FileSystem;

/** Flink reads a local file as one block. In two halves, each core has a reader with its parser fused to it. */
final class Halves extends NonSplittingRecursiveEnumerator {
  @Override protected void convertToSourceSplits(FileStatus file, FileSystem system, List<FileSourceSplit> splits) {
    long size = file.getLen();
    splits.add(new FileSourceSplit("first", file.getPath(), 0, size / 2, file.getModificationTime(), size));
    splits.add(new FileSourceSplit("second", file.getPath(), size / 2, size - size / 2, file.getModificationTime(), size));
  }
}
