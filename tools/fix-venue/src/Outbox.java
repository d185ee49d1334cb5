package fixvenue;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import quickfix.Message;
import quickfix.Session;
import quickfix.SessionID;

/** Runs one transaction at a time, and sends its messages only after the journal has its changes. */
final class Outbox {
    /** Work on the state, which may queue messages. */
    interface Action<E extends Exception> {
        void run() throws E;
    }

    private final State state;
    private final SessionID sessionId;
    private final List<Message> queued = new ArrayList<>();
    private final List<Message> withheld = new ArrayList<>();

    Outbox(State state, SessionID sessionId) {
        this.state = state;
        this.sessionId = sessionId;
    }

    /** If silent, its messages wait for {@link #release}. Nothing is undone if the action throws. */
    synchronized <E extends Exception> void transact(boolean silent, Action<E> action) throws E {
        try {
            action.run();
        } finally {
            state.commit();
            if (silent) {
                withhold();
            }
            // While nobody is logged on, the session numbers and stores them for a resend.
            queued.forEach(message -> Session.lookupSession(sessionId).send(message));
            queued.clear();
        }
    }

    /** A transaction with a result. */
    synchronized <T> T call(boolean silent, Supplier<T> action) {
        AtomicReference<T> result = new AtomicReference<>();
        transact(silent, () -> result.set(action.get()));
        return result.get();
    }

    void queue(Message message) {
        queued.add(message);
    }

    /** Holds back what this transaction has queued so far. */
    void withhold() {
        withheld.addAll(queued);
        queued.clear();
    }

    void release() {
        queued.addAll(withheld);
        withheld.clear();
    }
}
