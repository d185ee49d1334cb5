package fixvenue;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import quickfix.Log;

/** Keeps the latest messages received, valid or not, and prints the session's events. */
final class MessageLog implements Log {
    private static final int KEPT = 5000;

    private final Deque<String> received = new ArrayDeque<>();

    synchronized List<String> received() {
        return received.stream().map(message -> message.replace('\u0001', '|')).toList();
    }

    @Override
    public synchronized void onIncoming(String message) {
        if (received.size() == KEPT) {
            received.removeFirst();
        }
        received.addLast(message);
    }

    @Override
    public void onOutgoing(String message) {
        // The file store has them.
    }

    @Override
    public void onEvent(String text) {
        System.err.println(Instant.now() + " " + text.replace('\u0001', '|'));
    }

    @Override
    public void onErrorEvent(String text) {
        onEvent("error: " + text);
    }

    @Override
    public void clear() {
        // A test may want to see what came before a reset.
    }
}
