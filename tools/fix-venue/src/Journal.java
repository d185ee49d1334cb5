package fixvenue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A file with a line of JSON for each transaction. It is not synced: it must outlive the process, not the host. */
final class Journal {
    /** The ClOrdID that arrived and the market that was set, if any, and the new state of each changed order. */
    record Entry(String arrival, Market market, Collection<Order> orders) { }

    private final RandomAccessFile file;

    Journal(Path path, Consumer<Entry> replay) throws IOException {
        file = new RandomAccessFile(path.toFile(), "rw");
        dropPartialLine();
        try (Stream<String> lines = Files.lines(path)) {
            lines.forEach(line -> replay.accept(Json.GSON.fromJson(line, Entry.class)));
        }
    }

    void append(Entry entry) {
        try {
            file.write((Json.GSON.toJson(entry) + "\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            // Memory is now ahead of the file, and QuickFIX/J would swallow an exception.
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    /** A kill can cut the last write short. Nothing was sent about it. */
    private void dropPartialLine() throws IOException {
        long end = file.length();
        while (end > 0) {
            file.seek(end - 1);
            if (file.read() == '\n') {
                break;
            }
            end--;
        }
        file.setLength(end);
        file.seek(end);
    }
}
