package fixvenue;

import java.io.IOException;
import java.nio.file.Files;
import quickfix.ConfigError;
import quickfix.Session;

/** Starts the venue. The control port opens last, so an answer there means that both ports are ready. */
public final class Main {
    private static final long EXPIRY_CHECK_MILLIS = 50;

    private Main() { }

    public static void main(String[] arguments) {
        Options options;
        try {
            options = Options.parse(arguments);
        } catch (IllegalArgumentException e) {
            System.err.println("fix-venue: " + e.getMessage());
            System.exit(2);
            return;
        }
        // A venue with one thread dead or one port closed would only make a test hang.
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> {
            e.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        try {
            run(options);
        } catch (IOException | ConfigError | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void run(Options options) throws IOException, ConfigError, InterruptedException {
        Files.createDirectories(options.data());
        State state = new State(options.data().resolve("journal.jsonl"));
        Outbox outbox = new Outbox(state, options.version().sessionId());
        Reports reports = new Reports(options.version(), state);
        Matching matching = new Matching(state, outbox, reports, options.feeRate());
        OrderEntry entry = new OrderEntry(state, outbox, reports, matching);
        FixApplication application = new FixApplication(options, state, outbox, entry, matching);
        MessageLog log = new MessageLog();

        Session session = FixAcceptor.start(options, application, log);
        ControlServer control = new ControlServer();
        new SessionControl(session, options.version(), log, application).addTo(control);
        new OrderControl(state, outbox, matching, entry).addTo(control);
        control.start(options.controlPort());
        System.err.println("FIX venue on 127.0.0.1:" + options.port() + ", control on " + options.controlPort());

        while (true) {
            outbox.transact(false, matching::expireDue);
            Thread.sleep(EXPIRY_CHECK_MILLIS);
        }
    }
}
