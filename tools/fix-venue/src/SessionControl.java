package fixvenue;

import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;
import quickfix.Message;
import quickfix.Session;
import quickfix.field.MsgSeqNum;

/** The control API's routes for the FIX session and its faults. */
final class SessionControl {
    private record SessionView(boolean loggedOn, int nextInbound, int nextOutbound) { }

    private record Numbers(Integer nextInbound, Integer nextOutbound) { }

    private final Session session;
    private final Version version;
    private final MessageLog log;
    private final FixApplication application;

    SessionControl(Session session, Version version, MessageLog log, FixApplication application) {
        this.session = session;
        this.version = version;
        this.log = log;
        this.application = application;
    }

    void addTo(ControlServer server) {
        server.add("GET /session", request -> view());
        server.add("POST /session", request -> setNumbers(request.read(Numbers.class)));
        server.add("POST /disconnect", request -> disconnect());
        server.add("POST /reset", request -> reset());
        server.add("GET /messages", request -> log.received());
        server.add("POST /send", request -> send(request.read(ScriptedMessage.class)));
        server.add("POST /faults", request -> setFaults(request.read(Faults.class)));
    }

    private SessionView view() {
        return new SessionView(session.isLoggedOn(), session.getExpectedTargetNum(), session.getExpectedSenderNum());
    }

    private SessionView setNumbers(Numbers numbers) throws IOException {
        Refusal.unless(Stream.of(numbers.nextInbound(), numbers.nextOutbound()).allMatch(n -> n == null || n > 0),
                "sequence numbers start at 1");
        if (numbers.nextInbound() != null) {
            session.setNextTargetMsgSeqNum(numbers.nextInbound());
        }
        if (numbers.nextOutbound() != null) {
            session.setNextSenderMsgSeqNum(numbers.nextOutbound());
        }
        return view();
    }

    private SessionView disconnect() throws IOException {
        session.disconnect("asked on the control port", false);
        return view();
    }

    private SessionView reset() throws IOException {
        // While logged on, QuickFIX/J would put the reset off until the client answered a Logout.
        disconnect();
        session.reset();
        return view();
    }

    private Object send(ScriptedMessage script) {
        Message message = script.build(session.getDataDictionaryProvider(), version);
        boolean keepPossDup = true;
        session.send(message, keepPossDup);
        return Map.of("seq_num", Integer.valueOf(message.getHeader().getOptionalString(MsgSeqNum.FIELD).orElseThrow()));
    }

    private Object setFaults(Faults faults) {
        faults.check();
        application.setFaults(faults);
        return ControlServer.DONE;
    }
}
